"""Edges where the phases of a ray's frequencies agree (San José Estépar and others, 2006)."""

import numpy as np

from airwayvessel.tubes.contours import Contours, from_edges
from airwayvessel.tubes.half_maximum import Rays

_WAVELENGTHS_MM = (1.6, 2.4, 3.6)
_BANDWIDTH = 0.55
"""Of each log-Gabor filter: its spread over its centre frequency."""
_NOISE_HU = 30.0
_REACH_MM = 2.0


def congruent_edges(rays: Rays) -> Contours:
    """The rising edge before each ray's peak, and the falling one after it."""
    count, steps = rays.profiles.shape[2], rays.steps_mm[:, None, None]
    spectra = np.fft.rfft(np.concatenate([rays.profiles, rays.profiles[..., ::-1]], axis=2))
    frequencies = np.fft.rfftfreq(2 * count).clip(1e-9) / steps
    gains = [
        np.exp(-0.5 * (np.log(frequencies * each) / np.log(_BANDWIDTH)) ** 2) for each in _WAVELENGTHS_MM
    ]
    # Without its negative frequencies, each response holds the even filter's and the odd one's.
    responses = np.array([np.fft.ifft(2 * spectra * gain, 2 * count)[..., :count] for gain in gains])
    falling = responses.imag.sum(axis=0) / (np.abs(responses).sum(axis=0) + _NOISE_HU)
    past_peak = np.arange(count) * steps - rays.peak_mm[..., None]
    inner, outer = (
        _highest(way * falling, (way * past_peak > 0) & (way * past_peak < _REACH_MM)) * steps[..., 0]
        for way in (-1, 1)
    )
    return from_edges(inner, np.where(np.isfinite(rays.outer_mm), outer, np.nan))


def _highest(values: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Between samples, by a parabola."""
    at = np.where(allowed, values, -1).argmax(axis=2).clip(1, values.shape[2] - 2)
    before, here, after = np.moveaxis(np.take_along_axis(values, at[..., None] + (-1, 0, 1), 2), 2, 0)
    shift = (after - before) / (2 * np.maximum(2 * here - before - after, 1e-6))
    return np.where(allowed.any(axis=2) & (here > 0), at + shift.clip(-0.5, 0.5), np.nan)
