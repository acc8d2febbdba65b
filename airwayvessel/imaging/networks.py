"""Opening a trained network."""

from functools import cache
from pathlib import Path
from typing import Any

MODELS = Path(__file__).parents[1] / "models"


@cache
def open_network(path: Path, threads: int = 1) -> Any:
    """With one thread, its callers run images side by side instead."""
    import onnxruntime  # Slow to import, and some methods do without it.

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
