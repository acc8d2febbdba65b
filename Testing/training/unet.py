"""A small 2D U-Net whose finest layers work at half the input's resolution, and its training."""

import time
from itertools import pairwise

import numpy as np
import onnx
import torch
from torch import nn
from torch.nn import functional

FORMAT_VERSION = 1
_REPORT_STEPS = 250


def _layer(inputs, outputs, kernel=3, stride=1):
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding=(kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Residual(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.layer = _layer(width, width)

    def forward(self, features):
        return features + self.layer(features)


class UNet(nn.Module):
    """A subclass adds its heads to `levels`."""

    def __init__(self, inputs, widths):
        super().__init__()
        self.stem = nn.Sequential(_layer(inputs, widths[0], 6, 2), _Residual(widths[0]))
        steps = list(pairwise(widths))
        self.down = nn.ModuleList(
            nn.Sequential(_layer(a, b, 3, 2), _Residual(b), _Residual(b)) for a, b in steps
        )
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in steps)
        self.up = nn.ModuleList(nn.Sequential(_Residual(a), _Residual(a)) for a, _ in steps)

    def levels(self, image):
        levels = [self.stem(image)]
        for down in self.down:
            levels.append(down(levels[-1]))
        for n in reversed(range(len(self.up))):
            coarse = functional.interpolate(self.narrow[n](levels[n + 1]), scale_factor=2.0)
            levels[n] = self.up[n](levels[n] + coarse)
        return levels


def entropy(log_odds, share, weight):
    total = functional.binary_cross_entropy_with_logits(
        log_odds.float(), share.clamp(0, 1), weight, reduction="sum"
    )
    return total / (weight.sum() + 1)


def train(make_network, draw_batch, losses, steps, checkpoint):
    """`draw_batch` takes a random generator, and gives images and what `losses` takes beside the outputs."""
    torch.manual_seed(0)
    network = make_network().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 6e-3, steps, pct_start=0.05, anneal_strategy="linear"
    )
    parts = {"network": network, "optimiser": optimiser, "schedule": schedule}
    if checkpoint.exists():
        for name, state in torch.load(checkpoint).items():
            parts[name].load_state_dict(state)
    recent, start = [], time.perf_counter()
    for step in range(schedule.last_epoch, steps):
        images, targets = draw_batch(np.random.default_rng(step))
        with torch.autocast("cpu", torch.bfloat16):
            outputs = network(images.contiguous(memory_format=torch.channels_last))
        loss = losses(outputs, targets)
        optimiser.zero_grad()
        loss.sum().backward()
        optimiser.step()
        schedule.step()
        recent.append(loss.detach().numpy())
        if (step + 1) % _REPORT_STEPS == 0:
            means = np.mean(recent[-_REPORT_STEPS:], axis=0).round(4)
            print(step + 1, means, f"{time.perf_counter() - start:.0f} s", flush=True)
            torch.save({name: part.state_dict() for name, part in parts.items()}, checkpoint)
    return network


def export(network, path, names, provenance):
    """`names` are the input's and then the outputs'."""
    network.to(memory_format=torch.contiguous_format).eval()
    axes = {name: {2: f"{name}_rows", 3: f"{name}_columns"} for name in names}
    image = torch.zeros(1, network.stem[0][0].in_channels, 64, 64)
    options = {"input_names": names[:1], "output_names": names[1:], "dynamic_axes": axes}
    torch.onnx.export(network, (image,), path, **options, opset_version=17, dynamo=False)
    model = onnx.load(path)
    model.model_version, model.doc_string = FORMAT_VERSION, provenance
    onnx.save(model, path)
