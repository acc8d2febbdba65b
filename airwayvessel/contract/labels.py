"""The values in our label maps, with their names, colours and SNOMED CT terms."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Label:
    value: int
    name: str
    colour: tuple[int, int, int]
    category: str
    """A coded term as Slicer writes it: scheme^code^meaning. So are `kind` and `modifier`."""
    kind: str
    modifier: str = "^^"
    aliases: tuple[str, ...] = ()
    """What other tools, such as TotalSegmentator, call it."""
    is_general: bool = False
    """Whether a mask that does not say what it holds counts as this."""

    @property
    def key(self) -> str:
        """What a measure of it starts with in the summary."""
        return self.name.lower().replace(" ", "_")

    @property
    def terminology(self) -> str:
        """The value of a segment's TerminologyEntry tag."""
        return "~".join(
            [
                "Segmentation category and type - DICOM master list",
                self.category,
                self.kind,
                self.modifier,
                "Anatomic codes - DICOM master list",
                "^^",
                "^^",
            ]
        )


_ANATOMY = "SCT^123037004^Anatomical Structure"
_AIRWAY = "SCT^89187006^Airway structure"
_LUNG = "SCT^39607008^Lung"

RIGHT_LUNG = Label(1, "Right lung", (197, 165, 145), _ANATOMY, _LUNG, "SCT^24028007^Right", is_general=True)
LEFT_LUNG = Label(2, "Left lung", (165, 197, 145), _ANATOMY, _LUNG, "SCT^7771000^Left")
LUNG_LABELS = (RIGHT_LUNG, LEFT_LUNG)

LUMEN = Label(
    1,
    "Airway lumen",
    (175, 216, 244),
    _ANATOMY,
    _AIRWAY,
    aliases=("airway", "airways", "lung airways", "lung trachea bronchia"),
    is_general=True,
)
BRIDGED = Label(2, "Bridged airway", (244, 170, 60), _ANATOMY, _AIRWAY)
AIRWAY_LABELS = (LUMEN, BRIDGED)

WALL = Label(2, "Airway wall", (224, 150, 160), _ANATOMY, "SCT^955009^Bronchus")
WALL_LABELS = (LUMEN, WALL)


def _lobe(value: int, side: Label, place: str, code: str, colour: tuple[int, int, int]) -> Label:
    hand = side.name.split()[0].lower()
    latin = {"upper": "superior", "lower": "inferior"}.get(place, place)
    aliases = (
        f"{hand} {place} lobe",
        f"lung {place} lobe {hand}",
        *(f"{each} lobe of {hand} lung" for each in (place, latin)),
    )
    return Label(value, f"{hand[0]}{place[0]}L".upper(), colour, _ANATOMY, code, side.modifier, aliases)


_UPPER_LOBE, _LOWER_LOBE = "SCT^45653009^Upper lobe of lung", "SCT^90572001^Lower lobe of lung"
LOBE_LABELS = (
    _lobe(1, RIGHT_LUNG, "upper", _UPPER_LOBE, (230, 159, 0)),
    _lobe(2, RIGHT_LUNG, "middle", "SCT^72481006^Middle lobe of right lung", (0, 158, 115)),
    _lobe(3, RIGHT_LUNG, "lower", _LOWER_LOBE, (86, 180, 233)),
    _lobe(4, LEFT_LUNG, "upper", _UPPER_LOBE, (204, 121, 167)),
    _lobe(5, LEFT_LUNG, "lower", _LOWER_LOBE, (240, 228, 66)),
)
LOBES_OF = {RIGHT_LUNG: LOBE_LABELS[:3], LEFT_LUNG: LOBE_LABELS[3:]}

_VESSEL = "SCT^59820001^Blood vessel"
ARTERY = Label(
    1,
    "Pulmonary artery",
    (0, 122, 171),
    _ANATOMY,
    "SCT^81040000^Pulmonary artery",
    aliases=("artery", "arteries", "lung arteries"),
)
VEIN = Label(
    2,
    "Pulmonary vein",
    (186, 77, 64),
    _ANATOMY,
    "SCT^122972007^Pulmonary vein",
    aliases=("vein", "veins", "lung veins"),
)
UNDECIDED = Label(
    3,
    "Undecided vessel",
    (170, 170, 170),
    _ANATOMY,
    _VESSEL,
    aliases=("vessel", "vessels", "lung vessels"),
    is_general=True,
)
VESSEL_LABELS = (ARTERY, VEIN, UNDECIDED)
ERASED = Label(3, "No vessel", (60, 60, 60), _ANATOMY, _VESSEL)
PAINT_LABELS = (ARTERY, VEIN, ERASED)
"""Of what a user has painted over a result."""

RETINAL_ARTERY = Label(1, "Artery", (216, 101, 79), _ANATOMY, "SCT^51114001^Artery", aliases=("arteries",))
RETINAL_VEIN = Label(2, "Vein", (0, 151, 206), _ANATOMY, "SCT^29092000^Vein", aliases=("veins",))
CROSSING = Label(3, "Both", (90, 200, 90), _ANATOMY, _VESSEL, aliases=("crossing", "crossings"))
UNKNOWN_VESSEL = Label(4, "Unknown", (235, 235, 235), _ANATOMY, _VESSEL, aliases=("vessel", "vessels"))
RETINA_LABELS = (RETINAL_ARTERY, RETINAL_VEIN, CROSSING, UNKNOWN_VESSEL)
