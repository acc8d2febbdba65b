"""Patches of the labelled photographs, as other cameras might have taken them."""

import io
from dataclasses import replace

import numpy as np
import torch
from PIL import Image, ImageFilter
from torch.nn import functional

from airwayvessel.retina.contrast import local_contrast
from airwayvessel.retina.field import find_field
from Testing import fundus_data

SIDE = 320
_CAMERAS = 6
_DISC_PX = (95, 215)
"""The range of the disc's diameter in a patch. It covers fields of about 30 to 55 degrees."""
_LOOSE_DISC = 0.92
"""RITE's discs are drawn this much outside their edges."""


class Example:
    def __init__(self, path, rng):
        field = find_field(fundus_data.photograph(path))
        cameras = [field, *(replace(field, rgb=_another_camera(field, rng)) for _ in range(_CAMERAS - 1))]
        labels = fundus_data.labels(path)
        *centre, diameter = fundus_data.disc(path)
        self.centre = field.from_photo(np.array(centre))
        diameter *= (_LOOSE_DISC if path.suffix == ".png" else 1) / field.step_px
        self.disc_px = min(diameter, 165)
        kinds = [labels > 0, labels == 1, labels == 2, labels == 3]
        disc = np.hypot(*(np.indices(field.inside.shape) - self.centre[:, None, None])) < diameter / 2
        planes = [*(field.onto_grid(each * np.uint8(255)) / 255 for each in kinds), disc, field.inside]
        self.targets = torch.tensor(np.array(planes), dtype=torch.float32)[None]
        self.contrasts = [torch.from_numpy(local_contrast(each))[None] for each in cameras]
        self.places = np.argwhere(field.inside[::8, ::8]) * 8

    def patch(self, rng):
        """The four planes of contrast, and the shares of vessel, artery, vein, crossing, disc and field."""
        step = np.exp(rng.normal(0, 0.1))
        if rng.random() < 0.5:
            step = self.disc_px / np.exp(rng.uniform(*np.log(_DISC_PX)))
        centre = self.places[rng.integers(len(self.places))]
        if rng.random() < 0.25:
            centre = self.centre + rng.normal(0, 90, 2)
        angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.4 else rng.normal(0, 0.25)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * rng.choice(
            (-1, 1), 2
        )
        size = np.array(self.targets.shape[:1:-1])
        matrix = np.column_stack([turn * step * SIDE / size[:, None], (2 * centre[::-1] + 1) / size - 1])
        grid = functional.affine_grid(
            torch.tensor(matrix[None], dtype=torch.float32), (1, 1, SIDE, SIDE), False
        )
        contrast = self.contrasts[max(rng.integers(-2, _CAMERAS), 0)]
        contrast, targets = (
            functional.grid_sample(each, grid, align_corners=False) for each in (contrast, self.targets)
        )
        mixing = np.diag(np.exp(rng.normal(0, 0.12) + rng.normal(0, (0.15, 0.05, 0.3, 0.3))))
        mixing[:3, :3] += rng.normal(0, 0.05, (3, 3))
        return torch.einsum("ij,jyx->iyx", torch.tensor(mixing, dtype=torch.float32), contrast[0]), targets[0]


def _another_camera(field, rng):
    """Other optics, lighting, filters, exposure, noise and compression."""
    image = Image.fromarray(field.rgb)
    size = image.size
    if rng.random() < 0.5:
        image = image.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 1.6)))
    else:
        image = image.filter(ImageFilter.UnsharpMask(rng.uniform(1, 4), int(rng.uniform(0, 120)), 0))
    image = image.resize([int(side * rng.uniform(0.5, 1)) for side in size], Image.Resampling.BICUBIC)
    rgb = np.asarray(image, np.float32) / 255

    def smooth(cells):
        coarse = Image.fromarray(rng.normal(size=(cells, cells)).astype(np.float32))
        return np.asarray(coarse.resize(image.size, Image.Resampling.BICUBIC))[..., None]

    rgb = rgb @ (np.eye(3) + rng.uniform(-0.03, 0.12, (3, 3)))
    rgb *= np.exp(0.15 * smooth(5) + rng.uniform(0, 0.04) * smooth(70) * (1, 0.6, 0.3))
    rgb += rng.uniform(0, 0.06) * (1 + smooth(4)).clip(0) * rng.uniform(0.3, 1, 3)
    rgb = rgb.clip(0) ** np.exp(rng.normal(0, 0.2))
    rgb *= rng.uniform((0.35, 0.2, 0.04), (0.95, 0.55, 0.35)) / np.percentile(
        rgb[::8, ::8], 65, axis=(0, 1)
    ).clip(0.02)
    rgb += rng.normal(0, rng.uniform(0, 0.012), rgb.shape)
    saved = io.BytesIO()
    Image.fromarray((rgb.clip(0, 1) * 255).astype(np.uint8)).save(
        saved, "JPEG", quality=int(rng.uniform(65, 99))
    )
    rgb = np.asarray(Image.open(saved).resize(size, Image.Resampling.BICUBIC))
    return rgb[..., [1, 1, 1]] if rng.random() < 0.04 else rgb
