"""The network that tells lumen from everything else, one small tile at a time."""

from functools import cache
from pathlib import Path

import numpy as np

from airwayvessel.imaging.networks import MODELS, open_network

SHIPPED_PATH = MODELS / "airway_network.onnx"
VOXEL_MM = 0.7
TILE = 32


class AirwayNetwork:
    def __init__(self, path: Path) -> None:
        self._session = open_network(path)

    @staticmethod
    @cache
    def shipped() -> "AirwayNetwork":
        return AirwayNetwork(SHIPPED_PATH)

    def log_odds(self, tile_hu: np.ndarray) -> np.ndarray:
        """Of lumen, for each voxel of a float32 cube of TILE voxels of VOXEL_MM."""
        return np.asarray(self._session.run(None, {"hu": tile_hu[None, None]})[0][0, 0])
