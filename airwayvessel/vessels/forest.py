"""The random forests that judge each particle by itself, and learn from a user's corrections."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from airwayvessel.imaging.archives import Archive
from airwayvessel.vessels.features import BRONCHIAL, PAPER, SHAPE

SHIPPED_PATH = Path(__file__).parents[1] / "models" / "vessel_forest.npz"
FORMAT_VERSION = 1
"""Rises with any change to the features, since the stored samples then mean something else."""
VIEWS = {"paper": PAPER, "bronchial": BRONCHIAL, "shape": SHAPE}
USER = 255
"""The source of a sample that a user's correction gave."""
MOST_SAMPLES = 60_000

_ARCHIVE = Archive("vessel forest", FORMAT_VERSION)
_TREES = 50
_SMALLEST_LEAF = 16
_USER_WEIGHT = 5.0
_NODE = np.dtype([("column", "u1"), ("threshold", "u1"), ("artery", "u1"), ("right", "u2")])
"""The left child is the next node. `right` counts from the node, and is 0 in a leaf."""


@dataclass(frozen=True, eq=False)
class VesselForest:
    """Features are ranked into bytes. It holds no image, no position in a scan and nothing from a header."""

    edges: np.ndarray
    samples: np.ndarray
    is_artery: np.ndarray
    sources: np.ndarray
    """The number of the scan that each sample came from, or USER."""
    nodes: dict[str, np.ndarray]
    starts: dict[str, np.ndarray]
    provenance: str

    @classmethod
    def trained(
        cls, features: np.ndarray, is_artery: np.ndarray, sources: np.ndarray, provenance: str
    ) -> "VesselForest":
        edges = np.quantile(features, np.arange(1, 64) / 64, axis=0).T.astype(np.float32)
        return cls._fitted(edges, _ranks(features, edges), is_artery, sources.astype(np.uint8), provenance)

    def without(self, source: int) -> "VesselForest":
        kept = self.sources != source
        return self._fitted(
            self.edges, self.samples[kept], self.is_artery[kept], self.sources[kept], self.provenance
        )

    def retrained(self, features: np.ndarray, is_artery: np.ndarray) -> "VesselForest":
        """When it is full, the user's oldest samples give way."""
        samples = np.vstack([self.samples, _ranks(features, self.edges)])
        labels = np.append(self.is_artery, is_artery)
        sources = np.append(self.sources, np.full(len(features), USER, np.uint8))
        kept = (sources != USER) | (np.cumsum(sources == USER) > len(sources) - MOST_SAMPLES)
        return self._fitted(self.edges, samples[kept], labels[kept], sources[kept], self.provenance)

    def artery_chance(self, features: np.ndarray, view: str) -> np.ndarray:
        ranks, nodes, total = _ranks(features, self.edges), self.nodes[view], np.zeros(len(features))
        columns, thresholds, rights = (
            nodes[name].astype(np.intp) for name in ("column", "threshold", "right")
        )
        for start in self.starts[view]:
            at, rows = np.full(len(ranks), start), np.arange(len(ranks))
            while (rows := rows[rights[at[rows]] > 0]).size:
                here = at[rows]
                at[rows] += np.where(ranks[rows, columns[here]] > thresholds[here], rights[here], 1)
            total += nodes["artery"][at]
        return total / (255 * len(self.starts[view]))

    @staticmethod
    @cache
    def shipped() -> "VesselForest":
        return VesselForest.load(SHIPPED_PATH)

    @classmethod
    def load(cls, source: str | Path) -> "VesselForest":
        return _ARCHIVE.load(source, cls._from_arrays)

    def save(self, target: str | Path) -> None:
        own = {name: value for name, value in vars(self).items() if not isinstance(value, dict)}
        trees = {
            f"{view}_{part}": getattr(self, part)[view] for view in VIEWS for part in ("nodes", "starts")
        }
        _ARCHIVE.save(target, own | trees)

    @classmethod
    def _fitted(
        cls,
        edges: np.ndarray,
        samples: np.ndarray,
        is_artery: np.ndarray,
        sources: np.ndarray,
        provenance: str,
    ) -> "VesselForest":
        from sklearn.ensemble import RandomForestClassifier  # Slow to import, and only training needs it.

        nodes, starts = {}, {}
        for view, columns in VIEWS.items():
            forest = RandomForestClassifier(
                _TREES, min_samples_leaf=_SMALLEST_LEAF, class_weight="balanced", n_jobs=-1, random_state=0
            )
            forest.fit(samples[:, columns], is_artery, np.where(sources == USER, _USER_WEIGHT, 1.0))
            trees = [_as_nodes(each.tree_, columns.start) for each in forest.estimators_]
            nodes[view], starts[view] = np.concatenate(trees), np.cumsum([0, *map(len, trees[:-1])])
        return cls(edges, samples, is_artery, sources, nodes, starts, provenance)

    @classmethod
    def _from_arrays(cls, arrays: dict[str, np.ndarray]) -> "VesselForest":
        count = len(arrays["sources"])
        nodes = {view: arrays[f"{view}_nodes"] for view in VIEWS}
        starts = {view: arrays[f"{view}_starts"].astype(np.intp) for view in VIEWS}
        layout: dict[str, object] = {
            "edges": ((SHAPE.stop, 63), np.float32),
            "samples": ((count, SHAPE.stop), np.uint8),
            "is_artery": ((count,), np.bool_),
            "sources": ((count,), np.uint8),
        }
        if any((arrays[name].shape, arrays[name].dtype) != form for name, form in layout.items()):
            raise ValueError("layout")
        if len(np.unique(arrays["is_artery"])) < 2 or not all(
            map(_are_trees, nodes.values(), starts.values())
        ):
            raise ValueError("trees")
        own = {name: arrays[name] for name in layout}
        return cls(**own, nodes=nodes, starts=starts, provenance=str(arrays["provenance"]))


def _ranks(features: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.column_stack(list(map(np.searchsorted, edges, features.T))).astype(np.uint8)


def _as_nodes(tree: Any, first_column: int) -> np.ndarray:
    nodes, is_fork = np.zeros(tree.node_count, _NODE), tree.children_right >= 0
    nodes["column"] = (tree.feature + first_column) * is_fork
    nodes["threshold"] = np.floor(tree.threshold) * is_fork
    nodes["artery"] = np.rint(255 * tree.value[:, 0, 1] / tree.value[:, 0].sum(axis=1))
    nodes["right"] = (tree.children_right - np.arange(len(nodes))) * is_fork
    return nodes


def _are_trees(nodes: np.ndarray, starts: np.ndarray) -> bool:
    return bool(
        (nodes.dtype, nodes.ndim, starts.ndim) == (_NODE, 1, 1)
        and 0 < len(starts) <= _TREES
        and 0 <= starts.min() <= starts.max() < len(nodes)
        and nodes["column"].max() < SHAPE.stop
        and (np.arange(len(nodes)) + nodes["right"]).max() < len(nodes)
    )
