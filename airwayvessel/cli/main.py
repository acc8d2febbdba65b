"""Running a command, and its exit status."""

import argparse
import sys
from collections.abc import Sequence
from typing import Any

from airwayvessel.cli.arguments import airway_job, build_parser
from airwayvessel.cli.terminal import progress_bar, show_summary
from airwayvessel.contract.errors import InputError
from airwayvessel.contract.progress import Progress

OUT_OF_MEMORY = 1
UNUSABLE_INPUT = 2
INTERRUPTED = 130


def main(words: Sequence[str] | None = None) -> int:
    try:
        arguments = build_parser().parse_args(words)
        with progress_bar() as progress:
            summary = _run(arguments, progress)
    except InputError as error:
        return _fail(str(error), UNUSABLE_INPUT)
    except MemoryError:
        return _fail("Out of memory. Close other programs, or crop the scan to the chest.", OUT_OF_MEMORY)
    except KeyboardInterrupt:
        return _fail("Stopped.", INTERRUPTED)
    show_summary(summary, arguments.out)
    return 0


def _run(arguments: argparse.Namespace, progress: Progress) -> dict[str, Any]:
    """Each command imports its own work, after its options have been checked."""
    if arguments.command == "demo":
        from airwayvessel.jobs.demo import run_demo

        return run_demo(arguments.out, progress)
    job = airway_job(arguments)
    from airwayvessel.jobs.airways import run_airways

    return run_airways(job, progress)


def _fail(message: str, status: int) -> int:
    print(f"airwayvessel: {message}", file=sys.stderr)
    return status
