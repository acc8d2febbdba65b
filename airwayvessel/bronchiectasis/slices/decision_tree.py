"""A decision tree that splits by information gain, as C4.5 does, kept as one plain array."""

import numpy as np

_DEEPEST = 7


def grow(values: np.ndarray, classes: np.ndarray, weights: np.ndarray, smallest_leaf: int) -> np.ndarray:
    """A row for each node: its column, threshold, two children and class. A leaf's children are negative."""
    from sklearn.tree import DecisionTreeClassifier  # Slow to import, and only training needs it.

    grown = DecisionTreeClassifier(
        criterion="entropy",
        max_depth=_DEEPEST,
        min_weight_fraction_leaf=smallest_leaf / weights.sum(),
        ccp_alpha=1e-3,
        random_state=0,
    ).fit(values, classes, weights)
    tree = grown.tree_
    votes = grown.classes_[tree.value[:, 0].argmax(axis=1)]
    return np.column_stack(
        [tree.feature.clip(0), tree.threshold, tree.children_left, tree.children_right, votes]
    )


def decide(nodes: np.ndarray, values: np.ndarray) -> np.ndarray:
    at = np.zeros(len(values), int)
    for _ in range(_DEEPEST):
        column, threshold, left, right, _ = nodes[at].T
        child = np.where(values[np.arange(len(values)), column.astype(int)] <= threshold, left, right)
        at = np.where(left < 0, at, child).astype(int)
    return nodes[at, -1].astype(int)
