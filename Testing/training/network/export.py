"""A trained network as the ONNX file that the product reads."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from onnxruntime import quantization

from airwayvessel.airways.learned.network import TILE

FORMAT_VERSION = 1
CALIBRATION_TILES = 200


class _Tiles(quantization.CalibrationDataReader):
    def __init__(self, draw_patch):
        rng = np.random.default_rng(0)
        self._feeds = ({"hu": np.float32(draw_patch(rng)[0])[None, None]} for _ in range(CALIBRATION_TILES))

    def get_next(self):
        return next(self._feeds, None)


def export(network, path, provenance, draw_patch):
    """The inner layers work on bytes, which is over twice as fast. `draw_patch` shows their range."""
    network.to(memory_format=torch.contiguous_format).eval()
    tile = torch.zeros(1, 1, TILE, TILE, TILE)
    with TemporaryDirectory() as folder:
        floats = Path(folder, "floats.onnx")
        names = {"input_names": ["hu"], "output_names": ["log_odds"]}
        torch.onnx.export(network, (tile,), floats, **names, opset_version=17, dynamo=False)
        first, *_, last = (node.name for node in onnx.load(floats).graph.node if node.op_type == "Conv")
        quantization.quantize_static(
            floats,
            path,
            _Tiles(draw_patch),
            quant_format=quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Relu"],
            nodes_to_exclude=[first, last],
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # Sums of full bytes overflow on processors without VNNI.
        )
    model = onnx.load(path)
    model.model_version, model.doc_string = FORMAT_VERSION, provenance
    onnx.save(model, path)
