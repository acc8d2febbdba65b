"""The chain of Lee and others, from the trunk of the tree to its mask."""

import numpy as np

from airwayvessel.airways.classical.classifier import AirwayClassifier
from airwayvessel.airways.classical.directional_tubes import Steps, placed, steps_from, ways_on
from airwayvessel.airways.classical.enhancement import enhanced_around
from airwayvessel.airways.classical.features import describe
from airwayvessel.airways.classical.first_tree import grow_first_tree, with_rim
from airwayvessel.airways.classical.growth import grow_paths, worth_keeping
from airwayvessel.airways.classical.lumen import paint_lumen
from airwayvessel.airways.classical.seeds import is_open, seeds_of
from airwayvessel.contract.progress import Progress, silent, within
from airwayvessel.imaging.volume import Volume

_LEAST_PROMISE = 0.5
"""Steps below this are seldom airway, and judging them would double the time."""


def grow_classically(
    ct: Volume,
    trunk: Volume,
    root_ras: np.ndarray,
    classifier: AirwayClassifier,
    sensitivity: float = 0.5,
    progress: Progress = silent,
) -> Volume:
    """The airway lumen, as a boolean mask on the CT's grid. `sensitivity` runs from 0 to 1."""

    progress("Growing the central airways", 0.0)
    first = grow_first_tree(ct, trunk, root_ras)
    lean = sensitivity - 0.5

    def look(points_ras: np.ndarray) -> tuple[np.ndarray, Steps]:
        # The filters cost the most, so one pass over them serves both the classifier and the next steps.
        seen = [(describe(maps), ways_on(maps)) for maps in enhanced_around(ct, points_ras)]
        features, ways = zip(*seen, strict=True)
        return classifier.decision(np.vstack(features)) + lean, placed(ct, points_ras, ways)

    def is_allowed(steps: Steps) -> np.ndarray:
        return (steps.promise > _LEAST_PROMISE - lean / 2) & is_open(steps.ends_ras, ct, first, root_ras)

    seeds_ras, directions_ras = seeds_of(ct, first, root_ras)
    steps = steps_from(ct, seeds_ras).ahead(directions_ras)
    paths = grow_paths(steps, look, is_allowed, within(progress, 0.15, 0.9))
    progress("Drawing the lumen", 0.9)
    mask = with_rim(ct, first)
    paint_lumen(mask, ct, paths.points_ras[worth_keeping(paths)])
    return ct.with_voxels(mask)
