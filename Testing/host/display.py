"""An X display for Slicer's 3D view."""

import os
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def display():
    """The desktop's, or else a virtual one of our own."""
    if sys.platform != "linux" or os.environ.get("DISPLAY"):
        yield
        return
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1600x1200x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            os.environ["DISPLAY"] = f":{int(server.stdout.readline())}"
            yield
        finally:
            os.environ.pop("DISPLAY", None)
            server.terminate()
