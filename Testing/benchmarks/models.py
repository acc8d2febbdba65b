"""For each scan, models that were not trained on it."""

from pathlib import Path

from airwayvessel.airways.classical import classifier
from airwayvessel.airways.learned import network
from airwayvessel.contract.parameters import AirwayParameters
from airwayvessel.pipeline import analyse_airways
from Testing import shared_data

FOLDS = Path(__file__).with_name("folds")


def without(name, shipped):
    """The file of the model that is like a shipped one, but has not seen this scan."""
    return FOLDS / f"without_{name}" / shipped.name if name in shared_data.TRAINING_SCANS else shipped


def analyse_unseen(name, ct, method="network"):
    """The analysis of a shared scan, or of an altered copy of it."""
    parameters = AirwayParameters(method=method)
    if method == "classical":
        model = classifier.AirwayClassifier.load(without(name, classifier.SHIPPED_PATH))
        return analyse_airways(ct, parameters, classifier=model)
    return analyse_airways(ct, parameters, network=network.AirwayNetwork(without(name, network.SHIPPED_PATH)))
