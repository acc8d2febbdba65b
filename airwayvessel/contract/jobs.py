"""A piece of work on files, as the command line and the panels both describe it."""

from dataclasses import dataclass, field
from math import inf

from airwayvessel.contract.parameters import AirwayParameters, VesselParameters

LUNGS_FILE = "lungs.seg.nrrd"
AIRWAYS_FILE = "airways.seg.nrrd"
BRANCHES_FILE = "branches.csv"
CENTRELINES_FILE = "centrelines.mrk.json"
CLASSIFIER_FILE = "airway_classifier.npz"
VESSELS_FILE = "vessels.seg.nrrd"
SUBTREES_FILE = "subtrees.csv"
FOREST_FILE = "vessel_forest.npz"
PAINT_FILE = "vessel_paint.seg.nrrd"
TUBES_FILE = "vessel_tubes.npz"
"""Only from a worker to its panel: `points_ras`, `parent`, `radii_mm` and `labels` of each node."""
SUMMARY_FILE = "summary.json"
MOST_MODEL_BYTES = 16_000_000

SECTIONS_MM2 = {"under_5": (0, 5), "5_to_10": (5, 10), "over_10": (10, inf)}
"""The ranges of a vessel's cross-section, by their names in the summary."""

AIRWAY_MARK = "airway"
NOT_AIRWAY_MARK = "not airway"
ARTERY_MARK = "artery"
VEIN_MARK = "vein"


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


@dataclass(frozen=True)
class VesselJob:
    ct: str
    out: str
    lungs: str | None = None
    airways: str | None = None
    vessels: str | None = None
    """A mask with one label is separated. One with arteries and veins is measured as it is."""
    painted: str | None = None
    """A mask of PAINT_LABELS, whose voxels keep their labels."""
    seed_ras: tuple[float, float, float] | None = None
    points: str | None = None
    """A markups file of ARTERY_MARK and VEIN_MARK points. It may hold the airway step's points too."""
    model: str | None = None
    """A FOREST_FILE from an earlier run."""
    retrain: bool = False
    case_id: str | None = None
    airway_parameters: AirwayParameters = field(default_factory=AirwayParameters)
    parameters: VesselParameters = field(default_factory=VesselParameters)

    @property
    def airway_job(self) -> AirwayJob:
        names = ("ct", "out", "lungs", "airways", "seed_ras", "points", "case_id")
        return AirwayJob(**{name: getattr(self, name) for name in names}, parameters=self.airway_parameters)
