"""Pairs of known size, and what looks like them, painted onto slices of a real or a plain lung."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from airwayvessel.imaging.volume import Volume

_FINE = 3
_CLEAR_MM = 3.0


@dataclass(frozen=True)
class KnownPair:
    """Places are rows and columns, in millimetres from the slice's first pixel."""

    bronchus_mm: np.ndarray
    artery_mm: np.ndarray
    lumen_mm: float
    ratio: float


class Painter:
    """Paints into `hu`, one slice, wherever `free` allows, and takes that room from it."""

    def __init__(self, hu, free, pixel_mm, rng, sigma_mm=0.5, noise_hu=20.0, blood_hu=40.0):
        self.hu, self.free, self.pixel_mm, self.rng = hu, free, pixel_mm, rng
        self.sigma_mm, self.noise_hu, self.blood_hu = sigma_mm, noise_hu, blood_hu
        self.painted = np.zeros(hu.shape, bool)
        self._places = np.argwhere(free[::2, ::2]) * 2.0

    def pair(self):
        rng = self.rng
        ratio = np.exp(rng.uniform(np.log(0.6), np.log(3.6)))
        artery = np.exp(rng.uniform(np.log(max(1.8, 2.4 / ratio)), np.log(min(6.5, 15 / ratio))))
        lumen = ratio * artery
        wall = np.clip(lumen * rng.uniform(0.09, 0.25), 0.35, 2.2)
        offset = _way(rng) * (lumen / 2 + wall + artery / 2 + max(rng.normal(0, 0.5), -0.3))
        discs = [(offset, artery / 2, self.blood_hu), *self._ring(np.zeros(2), lumen / 2, wall)]
        stretch = self._stretch(30)
        centre = self._paint(discs, stretch)
        return None if centre is None else KnownPair(centre, centre + stretch @ offset, lumen, ratio)

    def cyst(self):
        ring = self._ring(np.zeros(2), self.rng.uniform(1.3, 8), np.exp(self.rng.uniform(-1.2, 0.7)))
        self._paint(ring, self._stretch(40))

    def vessel(self):
        self._paint([(np.zeros(2), self.rng.uniform(0.6, 3.2), self.blood_hu)], self._stretch(60))

    def emphysema(self):
        """Holes with no wall, some with a vessel in them or beside them."""
        holes = [
            (self.rng.normal(0, 3.5, 2), self.rng.uniform(1, 4), -990) for _ in range(self.rng.integers(1, 6))
        ]
        vessels = [(self.rng.normal(0, 3, 2), self.rng.uniform(0.4, 1.5), self.blood_hu)][
            : self.rng.integers(2)
        ]
        self._paint(holes + vessels, np.eye(2))

    def honeycomb(self):
        """Cysts that share their walls."""
        rng = self.rng
        size, wall = rng.uniform(1.5, 4), rng.uniform(0.6, 2)
        cysts = [(np.zeros(2), size)]
        for _ in range(rng.integers(8, 45)):
            (beside, its), radius = cysts[rng.integers(len(cysts))], size * rng.uniform(0.6, 1.3)
            centre = beside + _way(rng) * (its + radius + wall * rng.uniform(0.7, 1.6))
            if np.linalg.norm(centre) < 13 and all(
                np.linalg.norm(centre - c) > r + radius + 0.5 * wall for c, r in cysts
            ):
                cysts.append((centre, radius))
        level = rng.uniform(-150, 40)
        self._paint([(c, r + wall, level) for c, r in cysts] + [(c, r, -1000) for c, r in cysts], np.eye(2))

    def _ring(self, centre, radius, wall):
        return [(centre, radius + wall, self.rng.uniform(-60, 50)), (centre, radius, -1000)]

    def _stretch(self, most_degrees):
        """What a slice makes of a tube that is tilted."""
        way = _way(self.rng)
        return np.eye(2) + np.outer(way, way) * (
            1 / np.cos(np.radians(self.rng.uniform(0, most_degrees))) - 1
        )

    def _paint(self, discs, stretch):
        """Each disc is a centre, a radius and a level. Returns where they went, if there was room."""
        reach_mm = max(np.linalg.norm(stretch @ c) + r * np.linalg.norm(stretch, 2) for c, r, _ in discs)
        half = int((reach_mm + _CLEAR_MM) / self.pixel_mm) + 1
        shift = self.rng.uniform(-0.5, 0.5, 2)
        fine = (
            (np.indices(((2 * half + 1) * _FINE,) * 2).transpose(1, 2, 0) + 0.5) / _FINE - 0.5 - half - shift
        )
        places = fine * self.pixel_mm @ np.linalg.inv(stretch)
        layers, room = np.zeros((2, *places.shape[:2])), np.zeros(places.shape[:2], bool)
        for centre, radius, level in discs:
            depth = radius - np.hypot(*np.moveaxis(places - centre, 2, 0))
            layers += np.clip(depth * _FINE / self.pixel_mm + 0.5, 0, 1) * (
                np.array([1, level])[:, None, None] - layers
            )
            room |= depth > -_CLEAR_MM
        room = room[1::_FINE, 1::_FINE]
        for place in self._places[self.rng.integers(len(self._places), size=25)] if len(self._places) else ():
            box = tuple(slice(int(at) - half, int(at) + half + 1) for at in place)
            if place.min() >= half and self.free[box].shape == room.shape and self.free[box][room].all():
                sigma = self.sigma_mm / self.pixel_mm
                cover, content = ndimage.gaussian_filter(layers, (0, _FINE * sigma, _FINE * sigma))[
                    :, 1::_FINE, 1::_FINE
                ]
                noise = _noise(room.shape, sigma, self.noise_hu, self.rng) * np.sqrt(
                    np.clip(cover * (2 - cover), 0, 1)
                )
                self.hu[box] = np.maximum(self.hu[box] * (1 - cover) + content + noise, -1024)
                self.free[box] &= ~room
                self.painted[box] |= room
                return (place + shift) * self.pixel_mm
        return None

    def scatter(self, pairs, others):
        """Returns the pairs that found room."""
        for _ in range(others):
            self.rng.choice(
                [self.cyst, self.cyst, self.vessel, self.vessel, self.emphysema, self.honeycomb]
            )()
        return [pair for _ in range(pairs) if (pair := self.pair())]


def random_scanner(rng):
    """Its blur, its noise and the level of blood."""
    return rng.uniform(0.35, 0.7), rng.uniform(8, 50), rng.choice([40, 40, 250])


def plain_slice(rng, scanner, side=192, pixel_mm=0.7, pairs=7, others=14):
    """Lung with no chest around it. Returns its values and its pairs."""
    sigma_mm, noise_hu, _ = scanner
    hu = rng.uniform(-900, -780) + _noise((side, side), sigma_mm / pixel_mm, noise_hu, rng)
    hu += _noise(hu.shape, 3, rng.uniform(0, 20), rng)
    painter = Painter(hu, np.ones(hu.shape, bool), pixel_mm, rng, *scanner)
    return hu, painter.scatter(pairs, others)


def sparse_scan(seed, count=10, **options):
    """Such slices, 10 mm apart. Returns the scan, and each pair with its centre in RAS."""
    rng = np.random.default_rng(seed)
    scanner = random_scanner(rng)
    slices = [plain_slice(rng, scanner, **options) for _ in range(count)]
    ct = Volume.upright(np.rint([hu for hu, _ in slices]).astype(np.int16), (10, 0.7, 0.7))
    return ct, [
        (pair, ct.to_ras([k, *pair.bronchus_mm / 0.7]))
        for k, (_, pairs) in enumerate(slices)
        for pair in pairs
    ]


def _way(rng):
    angle = rng.uniform(0, 2 * np.pi)
    return np.array([np.cos(angle), np.sin(angle)])


def _noise(shape, sigma, spread, rng):
    noise = ndimage.gaussian_filter(rng.normal(size=shape), 0.7 * sigma)
    return noise * spread / noise.std()
