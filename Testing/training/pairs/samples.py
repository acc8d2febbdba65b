"""Sparse scans with known pairs, and the detector's candidates on them."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from airwayvessel.bronchiectasis.slices.detector import as_matrix
from airwayvessel.bronchiectasis.slices.search import SliceSearch
from airwayvessel.contract.parameters import BronchiectasisParameters
from airwayvessel.imaging.volume import Volume
from Testing.simulated_slices import sparse_scan
from Testing.training.pairs.labelled_slices import painter_for

SLICE_STEP_MM = 10.0
MATCH_MM = 2.0


@dataclass(frozen=True, eq=False)
class SparseCase:
    ct: Volume
    lungs: Volume
    airway: Volume
    """Where the tree has a bronchus, paired or not."""
    pairs: list
    centres_ras: np.ndarray

    @classmethod
    def simulated(cls, seed, count=10):
        ct, known = sparse_scan(seed, count)
        empty = ct.with_voxels(np.zeros(ct.shape, np.uint8))
        return cls(ct, empty, empty, [pair for pair, _ in known], np.array([centre for _, centre in known]))

    @classmethod
    def of(cls, scan, first=0, paint=None):
        """Slices of a PairedScan, 10 mm apart. `paint` takes each one's Painter, and returns new pairs."""
        step = round(SLICE_STEP_MM / scan.ct.spacing_mm[0])
        ct, lungs, airway = (
            each.regridded(each.voxels[first::step].copy(), (first, 0, 0), (step, 1, 1))
            for each in (scan.ct, scan.analysis.lungs, scan.analysis.tree.labels)
        )
        pairs, rng = [list(each) for each in scan.pairs_by_slice[first::step]], np.random.default_rng(first)
        for k in range(len(pairs) if paint else 0):
            hu = ct.voxels[k].astype(np.float32)
            pairs[k] += paint(painter_for(ct, k, hu, lungs, airway, rng, scan.walls.blur))
            ct.voxels[k] = np.rint(hu)
        centres = [[k, *pair.bronchus_mm / ct.spacing_mm[1:]] for k, own in enumerate(pairs) for pair in own]
        airway = airway.with_voxels(ndimage.maximum_filter(airway.voxels, (1, 3, 3)))
        return cls(ct, lungs, airway, [pair for own in pairs for pair in own], ct.to_ras(centres))

    def some_slices(self, start, stop):
        box = (slice(start, stop), slice(None), slice(None))
        kept = self.ct.crop(box).contains(self.centres_ras)
        pairs = [pair for pair, is_kept in zip(self.pairs, kept, strict=True) if is_kept]
        return SparseCase(
            *(each.crop(box) for each in (self.ct, self.lungs, self.airway)), pairs, self.centres_ras[kept]
        )

    def search(self, method, detector):
        return SliceSearch(self.ct, self.lungs, BronchiectasisParameters(slice_method=method), detector)

    def matches(self, centres_ras):
        """For each place, the known pair that it is, or -1."""
        distances, nearest = KDTree(self.centres_ras).query(np.reshape(centres_ras, (-1, 3)))
        return np.where(distances < MATCH_MM, nearest, -1)

    def found(self, centres_ras):
        """For each known pair, whether one of these places is on it."""
        return KDTree(np.reshape(centres_ras, (-1, 3))).query(self.centres_ras)[0] < MATCH_MM

    def samples(self, search):
        """The candidates' features; whether each is a known pair; and whether that is known at all."""
        for candidates in search.on_sparse_slices(1.0):
            centres = candidates.sections.planes.centres_ras
            is_pair = self.matches(centres) >= 0
            return (
                as_matrix(candidates.features),
                is_pair,
                is_pair | (self.airway.at(centres) == 0),
                candidates,
            )
        return None
