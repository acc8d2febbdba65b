"""Straight bronchi of known size, each with an artery, as a scanner would image them.

A tube is the same all along, so its section is drawn finely and filtered by the scanner's transfer function
in that plane. None of the kernels is of the family that the product fits.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import fft, ndimage

from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.sections import across, unit

FINE_MM = 0.1
ROD_RADIUS_MM = 0.75
ROD_LENGTH_MM = 16.0


@dataclass(frozen=True)
class Kernel:
    sigma_mm: float
    boost: float = 0.0
    """The amount of an unsharp mask."""
    boost_sigma_mm: float = 0.7
    slice_sigma_mm: float = 0.35

    def transfer(self, waves, spacing_mm):
        """At frequencies in cycles per mm along the array's axes. A voxel's own size blurs too."""
        within = 2 * np.pi**2 * (waves[1] ** 2 + waves[2] ** 2)
        sharpened = 1 + self.boost * (1 - np.exp(-within * self.boost_sigma_mm**2))
        gaussian = np.exp(-within * self.sigma_mm**2 - 2 * (np.pi * waves[0] * self.slice_sigma_mm) ** 2)
        boxes = [np.sinc(wave * size) for wave, size in zip(waves, spacing_mm, strict=True)]
        return sharpened * gaussian * boxes[0] * boxes[1] * boxes[2]


KERNELS = {
    "very smooth": Kernel(0.65, slice_sigma_mm=0.5),
    "smooth": Kernel(0.48),
    "sharp": Kernel(0.3, slice_sigma_mm=0.25),
    "edge-enhancing": Kernel(0.38, 1.0),
    "wide edge-enhancing": Kernel(0.4, 0.6, 1.1),
}


@dataclass(frozen=True)
class Tube:
    lumen_mm: float
    wall_mm: float
    direction: tuple = (1.0, 0.0, 0.0)
    """Along the array's axes."""
    artery_mm: float = 0.0
    artery_angle: float = 0.0
    wall_hu: float = 20.0
    blood_hu: float = 40.0
    lung_hu: float = -860.0

    @classmethod
    def random(cls, rng):
        lumen = np.exp(rng.uniform(np.log(2.5), np.log(10)))
        sizes = lumen, rng.uniform(0.6, 1.8), tuple(unit(rng.normal(size=3))), lumen * rng.uniform(0.8, 1.4)
        return cls(*sizes, rng.uniform(0, 7), *rng.uniform((-10, 30, -900), (50, 250, -800)))

    @classmethod
    def random_pair(cls, rng):
        """With a ratio of 0.6 to 3.6."""
        ratio = rng.uniform(0.6, 3.6)
        artery = rng.uniform(max(2.0, 2.6 / ratio), 5.0)
        return replace(cls.random(rng), lumen_mm=ratio * artery, artery_mm=artery)


def artery_rods(ct, tubes, centres_ras):
    """A mask with a thin rod in each tube's artery."""
    rods = np.zeros(ct.shape, np.uint8)
    for tube, centre in zip(tubes, ct.to_index(centres_ras), strict=True):
        x, y, z = _places(tube, ct.shape, centre, ct.spacing_mm)
        away = tube.lumen_mm / 2 + tube.wall_mm + tube.artery_mm / 2
        rods |= _rod(
            x - away * np.cos(tube.artery_angle), y - away * np.sin(tube.artery_angle), z, ct.spacing_mm
        )
    return ct.with_voxels(rods)


def _axes(tube):
    direction = unit(np.array(tube.direction, float))
    return np.vstack([across(direction[None], 4)[0, :2], direction])


def _places(tube, shape, centre, spacing):
    """Of each voxel: two across the tube, and one along it."""
    return np.moveaxis((np.moveaxis(np.indices(shape), 0, -1) - centre) * spacing @ _axes(tube).T, -1, 0)


def _rod(x, y, z, spacing):
    return (np.hypot(x, y) < max(ROD_RADIUS_MM, 0.65 * spacing.max())) & (abs(z) < ROD_LENGTH_MM / 2)


def scan_tubes(tubes, kernel=KERNELS["smooth"], noise_hu=20.0, spacing_mm=(1.0, 0.7, 0.7), seed=0):
    """A CT with a cube for each tube, in a row; a mask with a thin rod in each; and the tubes' centres."""
    rng = np.random.default_rng(seed)
    spacing = np.array(spacing_mm)
    side_mm = ROD_LENGTH_MM + 8 + max(tube.lumen_mm + 2 * tube.wall_mm + tube.artery_mm for tube in tubes)
    shape = np.ceil(side_mm / spacing).astype(int)
    cubes, rods, centres = [], [], []
    for n, tube in enumerate(tubes):
        centre = shape / 2 + rng.uniform(-0.5, 0.5, 3)
        x, y, z = _places(tube, shape, centre, spacing)
        section = _section(tube, kernel, _axes(tube), spacing)
        places = np.array([x, y]) / FINE_MM + len(section) // 2
        cubes.append(ndimage.map_coordinates(section, places, order=1, mode="nearest"))
        rods.append(_rod(x, y, z, spacing))
        centres.append(centre + n * shape * (0, 0, 1))
    hu = np.concatenate(cubes, axis=2)
    waves = np.meshgrid(*map(fft.fftfreq, hu.shape, spacing), indexing="ij", sparse=True)
    noise = fft.ifftn(fft.fftn(rng.normal(size=hu.shape)) * kernel.transfer(waves, spacing)).real
    ct = Volume.upright(np.rint(hu + noise * noise_hu / noise.std()).clip(-1024).astype(np.int16), spacing)
    return ct, ct.with_voxels(np.concatenate(rods, axis=2).astype(np.uint8)), ct.to_ras(centres)


def _section(tube, kernel, axes, spacing):
    outer = tube.lumen_mm / 2 + tube.wall_mm
    count = fft.next_fast_len(int(2 * (outer + tube.artery_mm + 5) / FINE_MM))
    x, y = (np.indices((count, count)) - count // 2) * FINE_MM

    def disc(radius, away=0.0):
        r = np.hypot(x - away * np.cos(tube.artery_angle), y - away * np.sin(tube.artery_angle))
        return np.clip((radius - r) / FINE_MM + 0.5, 0, 1) * (radius > 0)

    hu = tube.lung_hu + (tube.blood_hu - tube.lung_hu) * disc(tube.artery_mm / 2, outer + tube.artery_mm / 2)
    hu += (tube.wall_hu - hu) * disc(outer)
    hu += (-1000 - hu) * disc(tube.lumen_mm / 2)
    first, second = np.meshgrid(fft.fftfreq(count, FINE_MM), fft.rfftfreq(count, FINE_MM), indexing="ij")
    waves = [first * axes[0, axis] + second * axes[1, axis] for axis in range(3)]
    return fft.irfft2(fft.rfft2(hu) * kernel.transfer(waves, spacing), hu.shape)
