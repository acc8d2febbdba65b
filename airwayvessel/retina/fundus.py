"""All that is found in a photograph before any segment is labelled. Corrections start from here."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from airwayvessel.contract.errors import InputError
from airwayvessel.contract.retina import ZONES
from airwayvessel.retina.classifier import LEAST_WIDTH_PAPER_PX
from airwayvessel.retina.disc import Disc, find_disc, paper_pixel
from airwayvessel.retina.features import profile_features, standardised
from airwayvessel.retina.field import Field, find_field
from airwayvessel.retina.junctions import Junctions, join
from airwayvessel.retina.maps import NETWORK, Maps, predict, with_labels
from airwayvessel.retina.profiles import Edges, SubSegments, find_edges, medians, sub_segments
from airwayvessel.retina.quality import NO_VESSELS, check_is_fundus
from airwayvessel.retina.segments import Segments, split_into_segments

VESSEL_ODDS = -0.5
_LEAST_PEERS = 20


@dataclass(frozen=True, eq=False)
class Fundus:
    photo: np.ndarray
    field: Field
    maps: Maps
    mask: np.ndarray
    segments: Segments
    junctions: Junctions
    disc: Disc | None
    given: np.ndarray | None
    """A user's labels, on the photograph's grid."""

    @cached_property
    def pieces(self) -> SubSegments:
        return sub_segments(self.segments, paper_pixel(self.disc))

    @cached_property
    def edges(self) -> Edges:
        return find_edges(self.pieces, self.segments.rough_widths, self.field, self.photo)

    @cached_property
    def widths(self) -> np.ndarray:
        """Of each segment, in the grid's pixels."""
        return medians(self.edges.widths, self.pieces.segment, len(self.segments))

    @cached_property
    def features(self) -> np.ndarray:
        """Each sub-segment's, with the colours set against those of the photograph's other vessels."""
        pixel = paper_pixel(self.disc)
        features = profile_features(self.field, self.pieces, self.edges, self.segments.lengths, pixel)
        wide = self.edges.widths > LEAST_WIDTH_PAPER_PX * pixel
        near = wide & self.in_zone(ZONES["c"])
        return standardised(features, near if near.sum() >= _LEAST_PEERS else np.isfinite(self.edges.widths))

    def in_zone(self, margins: tuple[float, float]) -> np.ndarray:
        """Which sub-segments lie there. With no disc, none does."""
        if self.disc is None:
            return np.zeros(len(self.pieces.segment), bool)
        out = self.disc.margins(self.pieces.centres)
        return (out >= margins[0]) & (out <= margins[1])

    @cached_property
    def vessel_pixels(self) -> tuple[np.ndarray, np.ndarray]:
        """The photograph's vessel pixels, and the grid's pixel under each, both as flat indices."""
        found = self.field.above(self.maps.vessel, VESSEL_ODDS) if self.given is None else self.given
        pixels = np.flatnonzero(found)
        lines = self.field.from_photo(np.arange(max(found.shape))[:, None]).round().astype(np.int32)
        rows, columns = np.divmod(pixels, found.shape[1])
        return pixels, np.ravel_multi_index((lines[rows, 0], lines[columns, 1]), self.mask.shape, "clip")


def examine(
    photo: np.ndarray, labels: np.ndarray | None = None, network: Path = NETWORK, threads: int = 1
) -> Fundus:
    """`photo` has rows, columns and three bytes. With `labels`, the vessels are those."""
    field = find_field(photo)
    maps = predict(photo, field, network, threads)
    disc = find_disc(maps.disc)
    if labels is None:
        check_is_fundus(field, maps.vessel > VESSEL_ODDS, disc)
    else:
        maps = with_labels(maps, field, labels)
    return trace_vessels(photo, field, maps, disc, labels)


def trace_vessels(
    photo: np.ndarray, field: Field, maps: Maps, disc: Disc | None, labels: np.ndarray | None
) -> Fundus:
    mask = maps.vessel > (VESSEL_ODDS if labels is None else 0)
    if (segments := split_into_segments(mask, maps)) is None:
        raise InputError(
            NO_VESSELS
            if labels is None
            else "The labels hold nothing shaped like a vessel. Give others, or none."
        )
    return Fundus(photo, field, maps, mask, segments, join(segments), disc, labels)
