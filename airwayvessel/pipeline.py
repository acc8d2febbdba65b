"""Which step needs which: the one place that chains them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from airwayvessel.airways.classical.chain import grow_classically
from airwayvessel.airways.classical.classifier import AirwayClassifier
from airwayvessel.airways.classical.features import describe_points
from airwayvessel.airways.corrections import apply_marks
from airwayvessel.airways.learned.chain import follow_airways
from airwayvessel.airways.learned.network import AirwayNetwork
from airwayvessel.airways.marks import Marks
from airwayvessel.airways.tree import AirwayTree
from airwayvessel.contract.parameters import AirwayParameters
from airwayvessel.contract.progress import Progress, silent, within
from airwayvessel.imaging.volume import Volume
from airwayvessel.lungs import find_lungs, find_trachea, survey


@dataclass(frozen=True, eq=False)
class AirwayAnalysis:
    lungs: Volume
    tree: AirwayTree
    classifier: AirwayClassifier | None
    """The retrained one, if there were marks."""
    warnings: list[str]


def analyse_airways(
    ct: Volume,
    parameters: AirwayParameters | None = None,
    *,
    lungs: Volume | None = None,
    airways: Volume | None = None,
    seed_ras: np.ndarray | None = None,
    marks: Marks | None = None,
    classifier: AirwayClassifier | None = None,
    network: AirwayNetwork | None = None,
    progress: Progress = silent,
) -> AirwayAnalysis:
    """The lungs and the airway tree of a CT. A mask that is given is used as it is, and not searched for."""
    parameters, marks = parameters or AirwayParameters(), marks or Marks()
    if airways is not None:
        progress("Tracing the centrelines", 0.0)
        tree = AirwayTree.of(ct, airways, seed_ras)
        return AirwayAnalysis(lungs or find_lungs(ct), tree, None, [])

    progress("Finding the trachea", 0.0)
    chest = survey(ct)
    trachea = find_trachea(chest, seed_ras)
    if marks:
        progress("Learning from the points", 0.05)
        classifier = (classifier or AirwayClassifier.shipped()).retrained(ct, marks)
    growing = within(progress, 0.1, 0.9)
    if parameters.method == "classical":
        judge = classifier or AirwayClassifier.shipped()
        mask = grow_classically(ct, trachea.trunk, trachea.top_ras, judge, parameters.sensitivity, growing)
        labels = mask.with_voxels(mask.voxels.astype(np.uint8))
    else:

        def lessons_learned(points_ras: np.ndarray) -> np.ndarray:
            assert classifier
            features = describe_points(ct, points_ras)
            return 3 * (classifier.decision(features) - AirwayClassifier.shipped().decision(features))

        labels = follow_airways(
            ct,
            trachea.trunk,
            trachea.top_ras,
            chest.blocks.with_voxels(chest.within_body),
            network or AirwayNetwork.shipped(),
            parameters,
            marks.airway_ras,
            lessons_learned if classifier else None,
            growing,
        )
    progress("Tracing the centrelines", 0.9)
    with ThreadPoolExecutor() as pool:
        found_lungs = pool.submit(lambda: lungs or find_lungs(chest, trachea))
        warnings = apply_marks(ct, labels, trachea.top_ras, marks)
        tree = AirwayTree.joined_to(ct, labels, trachea.top_ras)
    return AirwayAnalysis(found_lungs.result(), tree, classifier if marks else None, warnings)
