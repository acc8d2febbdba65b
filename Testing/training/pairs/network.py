"""The network that proposes pairs on a slice, and its examples."""

import numpy as np
import torch
from scipy import ndimage
from torch import nn
from torch.nn import functional

from airwayvessel.bronchiectasis.slices.network import PIXEL_MM
from Testing.training.unet import UNet, entropy

NAMES = ["hu", "log_odds"]
_SIDE = 96
_BATCH = 24
_WIDTHS = (16, 32, 48)


class PairNetwork(UNet):
    """Hounsfield units in. Out come the log odds of the middle of a pair's bronchus, and of its artery."""

    def __init__(self):
        super().__init__(1, _WIDTHS)
        self.head = nn.Conv2d(_WIDTHS[0], 2, 3, padding=1)
        nn.init.constant_(self.head.bias, -5.0)

    def forward(self, hu):
        return self.head(self.levels(torch.log((hu.clamp(-1024, 200) + 1200) / 400) * 2)[0])


class Example:
    def __init__(self, hu, pixel_mm, pairs, lung, airway):
        """Around an `airway` that is in no pair, nothing is taught."""
        self.pixel_mm, self.places = pixel_mm, np.argwhere(lung[::8, ::8]) * 8
        self.centres = [pair.bronchus_mm / pixel_mm for pair in pairs]
        planes = np.zeros((5, *hu.shape), np.float16)
        planes[0] = hu + 1024
        planes[3:] = [~ndimage.maximum_filter(airway, size) for size in (7, 23)]
        rows, columns = (np.arange(size) * pixel_mm for size in hu.shape)
        for pair in pairs:
            for n, (centre, size_mm) in enumerate(
                ((pair.bronchus_mm, pair.lumen_mm), (pair.artery_mm, pair.lumen_mm / pair.ratio))
            ):
                sigma = max(1.1, 0.16 * size_mm)
                heat = np.outer(
                    *(
                        np.exp(-0.5 * ((axis - at) / sigma) ** 2)
                        for axis, at in zip((rows, columns), centre, strict=True)
                    )
                )
                planes[1 + n] = np.maximum(planes[1 + n], heat)
                planes[3 + n][heat > 0.005] = 1
        self.planes = torch.from_numpy(planes)

    def patch(self, rng):
        places = self.centres if self.centres and rng.random() < 0.6 else self.places
        centre = np.clip(
            places[rng.integers(len(places))] + rng.uniform(-35, 35, 2),
            0,
            np.subtract(self.planes.shape[1:], 1),
        )
        first = np.maximum(centre.astype(int) - _SIDE, 0)
        planes = self.planes[
            None, :, first[0] : first[0] + 2 * _SIDE, first[1] : first[1] + 2 * _SIDE
        ].float()
        size, angle = np.array(planes.shape[:1:-1]), rng.uniform(0, 2 * np.pi)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * (
            1,
            rng.choice((-1, 1)),
        )
        step = PIXEL_MM / self.pixel_mm * np.exp(rng.normal(-0.03, 0.1))
        matrix = np.column_stack(
            [turn * step * _SIDE / size[:, None], (2 * (centre - first)[::-1] + 1) / size - 1]
        )
        grid = functional.affine_grid(
            torch.tensor(matrix[None], dtype=torch.float32), (1, 1, _SIDE, _SIDE), False
        )
        hu = functional.grid_sample(planes[:, :1], grid, "bicubic", "reflection", False) - 1024
        return hu[0], functional.grid_sample(
            planes[:, 1:], grid[:, ::2, ::2] / 2 + grid[:, 1::2, 1::2] / 2, align_corners=False
        )[0]


def draw_batch(examples, rng):
    """With other kernels, doses and depths of breath."""
    patches = [examples[n].patch(rng) for n in rng.integers(len(examples), size=_BATCH)]
    hu, targets = map(torch.stack, zip(*patches, strict=True))

    def each(low, high):
        return torch.tensor(rng.uniform(low, high, (_BATCH, 1, 1, 1)), dtype=torch.float32)

    hu += torch.from_numpy(rng.standard_normal(hu.shape, np.float32)) * each(-20, 45).clamp(0)
    hu += (functional.avg_pool2d(hu, 3, 1, 1, count_include_pad=False) - hu) * each(-0.7, 0.7)
    return hu + each(-25, 40), targets


def losses(log_odds, targets):
    """Middles are rare, so they weigh more, and so does whatever the network takes for one."""
    heat, known = targets[:, :2], targets[:, 2:]
    weights = known * (1 + 8 * heat + 8 * log_odds.detach().float().sigmoid())
    return torch.stack([entropy(log_odds[:, n], heat[:, n], weights[:, n]) for n in range(2)]) * 10
