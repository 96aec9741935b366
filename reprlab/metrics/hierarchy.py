"""Many small clusters of vectors, merged into a tree that can be cut at any number of topics."""

import warnings
from typing import Any

import numpy as np

from reprlab.metrics.neighbours import nearest
from reprlab.metrics.reduction import principal_axes
from reprlab.metrics.retrieval import unit_rows

CLUSTERED_ROWS, CLUSTERED_WIDTH, NEIGHBOURS = 20_000, 64, 10
AUTO_RANGE = (5, 60)


def small_clusters(rows: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Return the unit centres of up to `count` k-means clusters of `rows`, found on their leading axes.

    Each row is first drawn towards its neighbours, so that a cluster follows where the rows lie densely.
    """
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    sample = rows[np.sort(np.random.default_rng(seed).permutation(len(rows))[:CLUSTERED_ROWS])]
    reduced: Any = unit_rows(
        sample @ principal_axes(sample[:: 1 + len(sample) // 4000], CLUSTERED_WIDTH, seed)[1]
    )
    if (neighbours := min(NEIGHBOURS, len(sample) // count - 1)) > 0:
        near = nearest(reduced, reduced, neighbours, np.arange(len(sample)))
        for _ in range(2):
            reduced = unit_rows(reduced + reduced[near].mean(axis=1))
    # Threads add up in any order, and the clusters would not repeat.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Number of distinct clusters")
        assigned = KMeans(min(count, len(sample)), n_init=1, max_iter=25, random_state=seed).fit_predict(
            reduced
        )
    return np.asarray(
        unit_rows(np.array([sample[assigned == cluster].sum(axis=0) for cluster in np.unique(assigned)]))
    )


def merges(centres: np.ndarray) -> np.ndarray:
    """Return, for each merge in turn, the two nodes that it joins.

    Merge `i` makes the node `len(centres) + i`.
    """
    from scipy.cluster.hierarchy import linkage

    return (
        linkage(centres, "ward")[:, :2].astype(np.int32) if len(centres) > 1 else np.zeros((0, 2), np.int32)
    )


def cut(pairs: np.ndarray, count: int) -> np.ndarray:
    """Return the node that holds each leaf, once the merges in `pairs` have left `count` nodes."""
    nodes = np.arange(leaves := len(pairs) + 1)
    for step, pair in enumerate(pairs[: max(0, leaves - count)]):
        nodes[np.isin(nodes, pair)] = leaves + step
    return nodes


def topics_at(pairs: np.ndarray, sizes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes of the `cut` at `count`, largest first by their leaves' `sizes`, and each leaf's."""
    nodes, members = np.unique(cut(pairs, count), return_inverse=True)
    order = np.argsort(-np.bincount(members, sizes), kind="stable")
    return nodes[order], np.argsort(order)[members]


def best_by_owner(cosines: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Return, for each row of `cosines` and each topic, the highest of the columns whose owner it is."""
    order = np.argsort(owners, kind="stable")
    return np.maximum.reduceat(cosines[:, order], np.unique(owners[order], return_index=True)[1], axis=1)


def best_count(rows: np.ndarray, leaves: np.ndarray, pairs: np.ndarray) -> int:
    """Return the lowest number of topics whose silhouette on `rows`, in their `leaves`, is near the best."""
    rows, leaves = (values[:: 1 + len(rows) // 3000] for values in (rows, leaves))
    member = np.eye(len(pairs) + 1, dtype=np.float32)[leaves]
    sums, sizes, scores = rows @ (member.T @ rows).T, member.sum(axis=0), {}
    for count in range(min(AUTO_RANGE[0], len(sizes)), min(AUTO_RANGE[1], len(sizes)) + 1):
        topics = np.unique(cut(pairs, count), return_inverse=True)[1]
        joined, assigned = np.eye(count, dtype=np.float32)[topics], (np.arange(len(rows)), topics[leaves])
        totals, counts = sums @ joined, sizes @ joined
        distances = 1 - totals / np.maximum(counts, 1)
        inside = 1 - (totals[assigned] - 1) / np.maximum(counts[assigned[1]] - 1, 1)
        distances[assigned] = 2
        outside = distances.min(axis=1)
        scores[count] = np.mean((outside - inside) / np.maximum(np.maximum(inside, outside), 1e-6))
    best = max(scores.values())
    # Fewer read better.
    return next(count for count, score in scores.items() if score >= best - 0.1 * abs(best))
