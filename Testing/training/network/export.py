"""A trained network as the ONNX file that the product reads."""

import numpy as np
import onnx
import torch

from airwayvessel.airways.learned.network import TILE

FORMAT_VERSION = 1


def export(network, path, provenance):
    network.to(memory_format=torch.contiguous_format).eval()
    tile = torch.zeros(1, 1, TILE, TILE, TILE)
    torch.onnx.export(
        network, (tile,), path, input_names=["hu"], output_names=["log_odds"], opset_version=17, dynamo=False
    )
    model = onnx.load(path)
    _store_in_half_precision(model.graph)
    model.model_version, model.doc_string = FORMAT_VERSION, provenance
    onnx.save(model, path)


def _store_in_half_precision(graph):
    """Halves the file. The weights are widened again as it is loaded."""
    for weights in graph.initializer:
        if weights.data_type == onnx.TensorProto.FLOAT:
            name, half = weights.name, onnx.numpy_helper.to_array(weights).astype(np.float16)
            weights.CopyFrom(onnx.numpy_helper.from_array(half, f"{name}_half"))
            graph.node.insert(
                0, onnx.helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT)
            )
