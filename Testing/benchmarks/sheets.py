"""Contact sheets of cross-sections, to check by eye."""

import numpy as np
from PIL import Image, ImageDraw

from airwayvessel.imaging.resample import interpolate

_SIDE_PX = 160
_COLUMNS = 10
_COLOURS = ("cyan", "orange", "red")


def section_picture(ct, plane, half_mm, outlines_mm, caption):
    """`plane` holds one plane, and each outline is a list of places in it."""
    steps = np.linspace(-half_mm, half_mm, _SIDE_PX)
    hu = interpolate(ct, plane.to_ras(np.dstack(np.meshgrid(steps, steps)).reshape(1, -1, 2)))
    grey = np.clip((hu.reshape(_SIDE_PX, -1) + 1030) / 1100, 0, 1) ** 0.7 * 255
    picture = Image.fromarray(grey.astype(np.uint8)).convert("RGB")
    drawing = ImageDraw.Draw(picture)
    for outline, colour in zip(outlines_mm, _COLOURS, strict=False):
        if np.isfinite(outline).all():
            drawing.polygon(((outline / half_mm + 1) * (_SIDE_PX - 1) / 2).ravel().tolist(), outline=colour)
    drawing.text((2, 1), caption, "yellow", stroke_width=1, stroke_fill="black")
    return picture


def save_sheet(pictures, path):
    sheet = Image.new("RGB", (_COLUMNS * _SIDE_PX, max(-(-len(pictures) // _COLUMNS), 1) * _SIDE_PX))
    for n, picture in enumerate(pictures):
        sheet.paste(picture, (n % _COLUMNS * _SIDE_PX, n // _COLUMNS * _SIDE_PX))
    sheet.save(path)
