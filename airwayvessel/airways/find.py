"""The airway labels of a CT by either method, from the trunk of the tree."""

from dataclasses import dataclass

import numpy as np

from airwayvessel.airways.classical.classifier import AirwayClassifier
from airwayvessel.airways.classical.features import describe_points
from airwayvessel.airways.learned.chain import Opinion, follow_airways
from airwayvessel.airways.learned.network import AirwayNetwork
from airwayvessel.contract.labels import LUMEN
from airwayvessel.contract.parameters import AirwayParameters
from airwayvessel.contract.progress import Progress, silent
from airwayvessel.imaging.volume import Volume

_ODDS_PER_MARGIN = 3.0
"""The network's log odds that a change of one margin in the classifier's decision outweighs."""


@dataclass(frozen=True, eq=False)
class Start:
    """Where a search begins and where it may go. Both masks may be coarse, and have the CT's axes."""

    trunk: Volume
    root_ras: np.ndarray
    body: Volume


def find_airways(
    ct: Volume,
    start: Start,
    parameters: AirwayParameters,
    wanted_ras: np.ndarray,
    classifier: AirwayClassifier | None = None,
    network: AirwayNetwork | None = None,
    progress: Progress = silent,
) -> Volume:
    """A model that is not given is the shipped one. Pieces apart from the tree may remain."""
    if parameters.method == "classical":
        from airwayvessel.airways.classical.chain import grow_classically

        judge = classifier or AirwayClassifier.shipped()
        mask = grow_classically(ct, start.trunk, start.root_ras, judge, parameters.sensitivity, progress)
        return mask.with_voxels(mask.voxels * np.uint8(LUMEN.value))
    return follow_airways(
        ct,
        start.trunk,
        start.root_ras,
        start.body,
        network or AirwayNetwork.shipped(),
        parameters,
        wanted_ras,
        _lessons_of(classifier, ct) if classifier else None,
        progress,
    )


def _lessons_of(classifier: AirwayClassifier, ct: Volume) -> Opinion:
    """Only what a user has taught the classifier counts: its change from the shipped one."""

    def opinion(points_ras: np.ndarray) -> np.ndarray:
        features = describe_points(ct, points_ras)
        return _ODDS_PER_MARGIN * (
            classifier.decision(features) - AirwayClassifier.shipped().decision(features)
        )

    return opinion
