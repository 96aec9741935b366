"""k-means from the rows' dot products alone, for rows that are wider than they are many."""

import numpy as np
from scipy.sparse import csr_array


def gram_kmeans(gram: np.ndarray, count: int, restarts: int, steps: int, seed: int) -> csr_array:
    """Run Lloyd's algorithm from greedy k-means++ starts, with the random draws of scikit-learn's KMeans.

    Args:
        gram: The dot product of each pair of rows.
        count: How many clusters. Fewer are returned if some end up empty.
        restarts: How many starts. The tightest result is kept.
        steps: The most steps from each start.
        seed: For the starts.

    Returns:
        A row per cluster. Its product with the rows is that cluster's centre.
    """
    state = np.random.RandomState(seed)
    results = [_lloyd(gram, _seeds(gram, count, state), steps) for _ in range(restarts)]
    return min(results, key=lambda result: result[0])[1]


def _seeds(gram: np.ndarray, count: int, state: np.random.RandomState) -> list[int]:
    norms = gram.diagonal().astype(float)

    def distances(rows: np.ndarray) -> np.ndarray:
        return (norms[rows, None] + norms - 2 * gram[rows]).clip(0)

    chosen = [int(state.uniform() * len(gram))]
    nearest = distances(np.array(chosen))[0]
    while len(chosen) < count:
        draws = state.uniform(size=2 + int(np.log(count))) * nearest.sum()
        candidates = np.searchsorted(nearest.cumsum(), draws).clip(max=len(gram) - 1)
        outcomes = np.minimum(nearest, distances(candidates))
        best = outcomes.sum(axis=1).argmin()
        chosen.append(int(candidates[best]))
        nearest = outcomes[best]
    return chosen


def _lloyd(gram: np.ndarray, seeds: list[int], steps: int) -> tuple[float, csr_array]:
    """Return the summed squared distance to the centres, less a constant, and the centres' shares."""

    def assign(shares: csr_array) -> tuple[np.ndarray, float]:
        dots = shares @ gram
        distances = (shares * dots).sum(axis=1)[:, None] - 2 * dots
        return distances.argmin(axis=0), distances.min(axis=0).sum(dtype=float)

    shares = _means(np.arange(len(seeds)), np.array(seeds), len(gram))
    clusters, cost = assign(shares)
    for _ in range(steps):
        before, shares = clusters, _means(clusters, np.arange(len(gram)), len(gram))
        clusters, cost = assign(shares)
        if (clusters == before).all():
            break
    return cost, shares


def _means(clusters: np.ndarray, rows: np.ndarray, size: int) -> csr_array:
    _, clusters, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    return csr_array((1 / sizes[clusters], (clusters, rows)), (len(sizes), size), dtype=np.float32)
