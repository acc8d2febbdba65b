"""Two labels by a minimum cut."""

import numpy as np


def cut(links: np.ndarray, weights: np.ndarray, preference: np.ndarray) -> np.ndarray:
    """Which nodes are True in the cheapest labelling.

    A link (n by 2 nodes) costs its weight if its ends differ. A node costs its `preference` if it is False.
    """
    import maxflow  # GPL, so it is loaded only where a cut is made, and never in Slicer's process.

    graph = maxflow.GraphFloat(len(preference), len(links))
    nodes = graph.add_nodes(len(preference))
    graph.add_edges(links[:, 0], links[:, 1], weights, weights)
    graph.add_grid_tedges(nodes, np.maximum(-preference, 0), np.maximum(preference, 0))
    graph.maxflow()
    return np.asarray(graph.get_grid_segments(nodes))
