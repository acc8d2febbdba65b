"""The commands and their options. Nothing heavy is imported here, so that --help answers at once."""

import argparse
import math
import re
from dataclasses import asdict
from typing import Any, NoReturn

from airwayvessel import __version__
from airwayvessel.contract.errors import InputError
from airwayvessel.contract.jobs import (
    AIRWAY_MARK,
    ARTERY_MARK,
    CLASSIFIER_FILE,
    DETECTOR_FILE,
    FOREST_FILE,
    NOT_AIRWAY_MARK,
    VEIN_MARK,
    Job,
    job_from,
)
from airwayvessel.contract.pairs import ACCEPT, REJECT
from airwayvessel.contract.parameters import (
    AirwayParameters,
    BronchiectasisParameters,
    Parameter,
    RetinaParameters,
    VesselParameters,
    WallParameters,
)

_ID_HELP = "A name for the case, written into the summary."


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)
        # Before Python 3.14, argparse takes a coordinate such as -1.2e+02 for an option.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="airwayvessel", description="The airways and vessels of a chest CT or a retina.")
    parser.add_argument("--version", action="version", version=f"airwayvessel {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose)
        added.add_argument("-o", "--out", required=True, type=_path, help="The folder for the results.")
        return added

    command("demo", "Generate a chest phantom and analyse it.")
    airways = command("airways", "Find the lungs and the airway tree of a chest CT.")
    classifier_help = f"The {CLASSIFIER_FILE} of a run with --points."
    _add_chest_options(airways, (AIRWAY_MARK, NOT_AIRWAY_MARK), classifier_help)
    _add_parameters(airways, AirwayParameters.declared())
    vessels = command("vessels", "Find the pulmonary arteries and veins of a chest CT.")
    _add_chest_options(vessels, (ARTERY_MARK, VEIN_MARK), f"The {FOREST_FILE} of a run with --retrain.")
    add = vessels.add_argument
    add(
        "--vessels",
        metavar="MASK",
        type=_path,
        help="Separate these vessels. With two labels, only measure them.",
    )
    add("--painted", metavar="MASK", type=_path, help="Voxels that stay 1 artery, 2 vein or 3 no vessel.")
    add("--retrain", action="store_true", help=f"Write a {FOREST_FILE} that has learnt the corrections.")
    _add_parameters(vessels, [*VesselParameters.declared(), *AirwayParameters.declared()])
    walls = command("walls", "Measure the lumen and the wall of every bronchus of a chest CT.")
    _add_chest_options(walls, (AIRWAY_MARK, NOT_AIRWAY_MARK), classifier_help)
    _add_parameters(walls, [*WallParameters.declared(), *AirwayParameters.declared()])
    pairs = command(
        "bronchiectasis", "Compare every bronchus with its artery, on a volume or on sparse slices."
    )
    _add_chest_options(pairs, (ACCEPT, REJECT), f"The {DETECTOR_FILE} of a run with --points.")
    pairs.add_argument("--vessels", metavar="MASK", type=_path, help="Use these arteries and veins.")
    _add_parameters(pairs, [*BronchiectasisParameters.declared(), *AirwayParameters.declared()])
    _add_retina_options(command("retina", "Find the arteries, the veins and the AVR of a fundus photograph."))
    command("retrain-retina", "Train the retina's LS-SVM on labelled photographs.").add_argument(
        "folder", metavar="FOLDER", type=_path, help="Photographs, each with NAME.seg.nrrd or NAME_av.png."
    )
    return parser


def job_of(kind: type[Job], arguments: argparse.Namespace) -> Job:
    """Each field of a job, and each of its parameters, has the option of its name."""
    given = vars(arguments) | {"case_id": arguments.id}
    given["seed_ras"] = tuple(given.get("seed") or ()) or None
    defaults = asdict(kind(given.get("ct") or arguments.photo, arguments.out))
    return job_from(
        kind,
        {
            name: {each: given[each] for each in default} if isinstance(default, dict) else given[name]
            for name, default in defaults.items()
        },
    )


def option_name(parameter: Parameter) -> str:
    return "--" + parameter.name.replace("_", "-")


def allowed_values(parameter: Parameter) -> str:
    if parameter.limits:
        return f"{parameter.limits[0]:g} to {parameter.limits[1]:g} {parameter.unit}".strip()
    return " or ".join(parameter.choices)


def _add_chest_options(parser: argparse.ArgumentParser, marks: tuple[str, str], model_help: str) -> None:
    add = parser.add_argument
    add("ct", metavar="CT", type=_path, help="A DICOM folder, or a volume file such as NRRD or NIfTI.")
    add("--lungs", metavar="MASK", type=_path, help="Use these lungs instead of finding them.")
    add("--airways", metavar="MASK", type=_path, help="Describe this tree instead of finding one.")
    add("--lobes", metavar="MASK", type=_path, help="Use these lobes instead of the approximate ones.")
    add(
        "--seed",
        nargs=3,
        metavar=("R", "A", "S"),
        type=_number,
        help="A point in the trachea, in RAS millimetres, instead of the one found.",
    )
    add(
        "--points",
        metavar="FILE",
        type=_path,
        help=f'Corrections: .mrk.json points labelled "{marks[0]}", "{marks[1]}" or with a name like "RB4".',
    )
    add("--model", metavar="FILE", type=_path, help=model_help)
    add("--id", help=_ID_HELP)


def _add_retina_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("photo", metavar="PHOTO", type=_path, help="A colour photograph, such as a PNG, JPEG or TIFF file.")
    add("--labels", metavar="MASK", type=_path, help="Measure these vessels: ours, or in RITE's colours.")
    add(
        "--points", metavar="FILE", type=_path, help='Corrections: .mrk.json points such as "vein" or "disc".'
    )
    add("--model", metavar="FILE", type=_path, help="A classifier from retrain-retina, for --labeller svm.")
    add("--id", help=_ID_HELP)
    _add_parameters(parser, RetinaParameters.declared())


def _add_parameters(parser: argparse.ArgumentParser, parameters: list[Parameter]) -> None:
    group = parser.add_argument_group("parameters")
    for parameter in parameters:
        group.add_argument(
            option_name(parameter),
            type=str if parameter.choices else _number,
            default=parameter.default,
            metavar="NAME" if parameter.choices else "NUMBER",
            help=f"{parameter.help} ({allowed_values(parameter)}; default {parameter.default})".replace(
                "%", "%%"
            ),
        )


def _path(text: str) -> str:
    if not text:  # as from a shell variable that is not set; it would mean the current folder
        raise argparse.ArgumentTypeError("the path is empty")
    return text


def _number(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number such as 12.5")
