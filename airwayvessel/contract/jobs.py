"""A piece of work on files, as the command line and the panels both describe it."""

from dataclasses import dataclass, field

from airwayvessel.contract.parameters import AirwayParameters

LUNGS_FILE = "lungs.seg.nrrd"
AIRWAYS_FILE = "airways.seg.nrrd"
BRANCHES_FILE = "branches.csv"
CENTRELINES_FILE = "centrelines.mrk.json"
CLASSIFIER_FILE = "airway_classifier.npz"
SUMMARY_FILE = "summary.json"

AIRWAY_MARK = "airway"
NOT_AIRWAY_MARK = "not airway"


@dataclass(frozen=True)
class AirwayJob:
    ct: str
    out: str
    lungs: str | None = None
    airways: str | None = None
    """A mask to describe as it is, such as an edited result. Nothing is searched for."""
    seed_ras: tuple[float, float, float] | None = None
    points: str | None = None
    """A markups file whose points' labels start with AIRWAY_MARK or NOT_AIRWAY_MARK."""
    model: str | None = None
    """A CLASSIFIER_FILE from an earlier run with points."""
    case_id: str | None = None
    parameters: AirwayParameters = field(default_factory=AirwayParameters)
