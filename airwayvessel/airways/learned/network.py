"""The network that tells lumen from everything else, one small tile at a time."""

from functools import cache
from pathlib import Path

import numpy as np

SHIPPED_PATH = Path(__file__).parents[2] / "models" / "airway_network.onnx"
VOXEL_MM = 0.7
TILE = 32


class AirwayNetwork:
    def __init__(self, path: Path) -> None:
        import onnxruntime  # Slow to import, and the other method does without it.

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Tiles run side by side instead, so the result does not depend on the number of cores.
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])

    @staticmethod
    @cache
    def shipped() -> "AirwayNetwork":
        return AirwayNetwork(SHIPPED_PATH)

    def log_odds(self, tile_hu: np.ndarray) -> np.ndarray:
        """Of lumen, for each voxel of a float32 cube of TILE voxels of VOXEL_MM."""
        return np.asarray(self._session.run(None, {"hu": tile_hu[None, None]})[0][0, 0])
