"""A trained network as the ONNX file that the product reads."""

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
    model.model_version, model.doc_string = FORMAT_VERSION, provenance
    onnx.save(model, path)
