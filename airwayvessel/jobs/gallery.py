"""Cross-sections with their outlines, side by side in one picture."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from airwayvessel.contract.pairs import GALLERY_COLUMNS, OUTLINE_COLOURS, TILE_PX, Pair
from airwayvessel.imaging.resample import interpolate
from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.planes import Planes

_DARKEST_HU, _WINDOW_HU, _GAMMA = -1030, 1100, 0.7
_AROUND_MM = 2.5


def section_picture(
    ct: Volume, plane: Planes, outlines_mm: Mapping[str, ArrayLike], caption: str
) -> Image.Image:
    """`plane` holds one plane, and each outline is a list of places in it."""
    half_mm = max(np.abs(each).max() for each in outlines_mm.values()) + _AROUND_MM
    steps = np.linspace(-half_mm, half_mm, TILE_PX // 2)
    hu = interpolate(ct, plane.to_ras(np.dstack(np.meshgrid(steps, steps)).reshape(1, -1, 2)))
    grey = np.clip((hu.reshape(len(steps), -1) - _DARKEST_HU) / _WINDOW_HU, 0, 1) ** _GAMMA * 255
    picture = (
        Image.fromarray(grey.astype(np.uint8))
        .resize((TILE_PX, TILE_PX), Image.Resampling.BILINEAR)
        .convert("RGB")
    )
    drawing = ImageDraw.Draw(picture)
    for name, outline in outlines_mm.items():
        places = (np.divide(outline, half_mm) * (TILE_PX - 2) + TILE_PX - 1) / 2
        drawing.polygon(places.ravel().tolist(), outline=OUTLINE_COLOURS[name])
    drawing.text((2, 1), caption, "yellow", stroke_width=1, stroke_fill="black")
    return picture


def pair_picture(ct: Volume, pair: Pair, title: str) -> Image.Image:
    plane = Planes(np.array([pair.centre_ras]), np.array([pair.axes]))
    sizes = f"{pair.lumen_diameter_mm:.1f} / {pair.artery_diameter_mm:.1f} mm"
    return section_picture(ct, plane, pair.outlines_mm, f"{title} {sizes}")


def save_sheet(pictures: Sequence[Image.Image], path: Path) -> None:
    rows = max(-(-len(pictures) // GALLERY_COLUMNS), 1)
    sheet = Image.new("RGB", (GALLERY_COLUMNS * TILE_PX, rows * TILE_PX))
    for n, picture in enumerate(pictures):
        sheet.paste(picture, (n % GALLERY_COLUMNS * TILE_PX, n // GALLERY_COLUMNS * TILE_PX))
    sheet.save(path, compress_level=1)
