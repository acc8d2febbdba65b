"""Time and memory of the whole command, beside a peer's in the same run."""

import os
import shlex
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from airwayvessel.contract.jobs import LUNGS_FILE
from airwayvessel.imaging.read import read_ct
from airwayvessel.imaging.write import write_volume
from Testing import shared_data

REPEATS = 3


def whole_command(peer, names):
    with TemporaryDirectory() as folder:
        work = Path(folder)
        # An empty cache makes the first run a true one.
        environment = os.environ | {"NUMBA_CACHE_DIR": str(work / "compiled")}

        def ours(ct, *options, command="airways"):
            words = [sys.executable, "-m", "airwayvessel", command, ct, "-o", work / command, *options]
            return _measured(words, environment)

        def given(command, *masks):
            """With the masks of an earlier run. The median leaves out a first run."""
            options = [
                word for mask in masks for word in (f"--{mask}", work / "vessels" / f"{mask}.seg.nrrd")
            ]
            seconds, megabytes = zip(
                *(ours(ct, *options, command=command) for _ in range(REPEATS)), strict=True
            )
            return median(seconds), megabytes[-1]

        ct = work / "ct.nrrd"
        for name in names:
            scan = read_ct(shared_data.scan_folder(name))
            write_volume(scan.orientation.to_stored(scan.volume), ct, compress=False)
            first_s = first_vessels_s = None
            if name == names[0]:
                first_s, first_vessels_s = ours(ct)[0], ours(ct, command="vessels")[0]
                ours(ct, "--method", "classical")
            seconds, megabytes = zip(*(ours(ct) for _ in range(REPEATS)), strict=True)
            row = {
                "scan": name,
                "slices": scan.volume.shape[0],
                "first_run_s": first_s,
                "from_nrrd_s": median(seconds),
                "peak_mb": round(max(megabytes)),
                "from_dicom_s": ours(shared_data.scan_folder(name))[0],
                "classical_s": ours(ct, "--method", "classical")[0],
            }
            vessels_s, vessels_mb = ours(ct, command="vessels")
            walls_s, walls_mb = given("walls", "airways")
            row |= {
                "first_vessels_s": first_vessels_s,
                "vessels_s": vessels_s,
                "vessels_mb": round(vessels_mb),
                "walls_s": walls_s,
                "walls_mb": round(walls_mb),
            }
            if peer:
                places = {"ct": ct, "lungs": work / "airways" / LUNGS_FILE, "out": work}
                peer_s, peer_mb = _measured([word.format(**places) for word in shlex.split(peer)], os.environ)
                row |= {"peer_s": peer_s, "peer_mb": round(peer_mb), "times_faster": peer_s / median(seconds)}
            yield row


def _measured(words, environment):
    """Seconds and peak megabytes. A small process starts the command: a child inherits its parent's peak."""
    launcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter(); "
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    output = subprocess.check_output([sys.executable, "-c", launcher, *words], env=environment)
    seconds, peak = map(float, output.split())
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)
