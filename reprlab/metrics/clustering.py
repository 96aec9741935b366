"""k-means on unit vectors, and how well its clusters match the classes."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.special import entr

from reprlab.metrics.gram_kmeans import gram_kmeans
from reprlab.metrics.products import gram
from reprlab.metrics.retrieval import unit_rows

MAX_ROWS = 5000
RESTARTS, STEPS = 3, 50
# How many times as fast a dense product is, per cell.
DENSE_GAIN = 16


def fit_clusters(vectors: Any, count: int, seed: int) -> Callable[[Any], np.ndarray]:
    """Fit `count` clusters to `vectors` under `seed`, and return a function from rows to their clusters."""
    rows = unit_rows(vectors[np.sort(np.random.default_rng(seed).permutation(vectors.shape[0])[:MAX_ROWS])])
    count = min(count, rows.shape[0])
    # A step costs either a product of every entry with every centre, or a sum over every pair of rows.
    if rows.shape[0] ** 2 * (1 if issparse(rows) else DENSE_GAIN) < rows.size * count:
        centres = gram_kmeans(gram(rows), count, RESTARTS, STEPS, seed) @ rows
        centres = centres.toarray() if issparse(centres) else centres
    else:
        centres = _kmeans(rows, count, seed)
    return lambda new: (unit_rows(new) @ centres.T - np.square(centres).sum(axis=1) / 2).argmax(axis=1)


def _kmeans(rows: Any, count: int, seed: int) -> np.ndarray:
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    # Threads add up in any order, and the clusters would not repeat.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Number of distinct clusters")
        return KMeans(count, n_init=RESTARTS, max_iter=STEPS, random_state=seed).fit(rows).cluster_centers_


def nmi(clusters: np.ndarray, classes: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Return the mutual information of `clusters` and `classes`, divided by the mean of their entropies.

    Each row of `weights` is one resample of the examples, and gets its own result.
    """
    shares, cell_clusters, cell_classes = _contingency(clusters, classes, weights)
    entropies = sum(entr(_totals(shares, groups)).sum(-1) for groups in (cell_clusters, cell_classes))
    return np.where(entropies > 1e-12, 2 - 2 * entr(shares).sum(-1) / np.maximum(entropies, 1e-12), 1.0)


def purity(clusters: np.ndarray, classes: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Return the share of examples that are of their cluster's commonest class. Arguments are as in `nmi`."""
    shares, cell_clusters, _ = _contingency(clusters, classes, weights)
    return np.maximum.reduceat(shares, np.unique(cell_clusters, return_index=True)[1], axis=-1).sum(-1)


def _contingency(
    clusters: np.ndarray, classes: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each occupied cell's share of the rows, its cluster (ascending) and its class."""
    codes = np.column_stack([np.unique(values, return_inverse=True)[1] for values in (clusters, classes)])
    cells, members = np.unique(codes, axis=0, return_inverse=True)
    counts = _totals(np.ones(len(codes)) if weights is None else weights, members)
    return counts / counts.sum(-1, keepdims=True), cells[:, 0], cells[:, 1]


def _totals(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return values @ csr_array((np.ones(len(groups)), (np.arange(len(groups)), groups)))
