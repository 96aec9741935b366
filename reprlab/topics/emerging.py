"""Find the groups among new rows that no earlier theme accounts for."""

import numpy as np
from scipy.special import bdtrc

from reprlab.metrics.hierarchy import small_clusters
from reprlab.metrics.retrieval import unit_rows

FEWEST_ROWS, ROWS_PER_CLUSTER, MOST_CLUSTERS, ROUNDS = 10, 12, 100, 3
# A group is new if it is this many times as common among new rows as among old ones.
LEAST_RISE = 5
# The chance that is allowed for so many new rows in any group. The groups were fitted to those rows, which
# the test cannot allow for in full, so it is small.
RISK = 1e-4


def emerging_groups(vectors: np.ndarray, is_new: np.ndarray, directions: np.ndarray) -> list[np.ndarray]:
    """Return the rows of each new theme, largest first.

    A cluster of new rows takes each row that is nearer to it than to any of the `directions`. It is a new
    theme if it takes many new rows, and hardly any old ones.
    """
    new = np.flatnonzero(is_new)
    if len(new) < FEWEST_ROWS or is_new.all():
        return []
    known = (vectors @ directions.T).max(axis=1)
    centres = small_clusters(vectors[new], int(np.clip(len(new) // ROWS_PER_CLUSTER, 1, MOST_CLUSTERS)), 0)
    nearest, groups = (vectors[new] @ centres.T).argmax(axis=1), list[np.ndarray]()

    def taken(rows: np.ndarray) -> np.ndarray:
        for _ in range(ROUNDS):
            rows = np.flatnonzero(_cosines(vectors, rows[is_new[rows]]) > known)
        return rows

    def has_risen(rows: np.ndarray) -> bool:
        count, share = is_new[rows].sum(), is_new.mean()
        is_common = count >= max(FEWEST_ROWS, LEAST_RISE * (len(rows) - count) * share / (1 - share))
        return bool(is_common and bdtrc(count - 1, len(rows), share) < RISK / len(centres))

    found = filter(has_risen, (taken(new[nearest == cluster]) for cluster in np.unique(nearest)))
    for rows in sorted(found, key=len, reverse=True):
        # Two clusters are parts of one theme if they lie nearer to each other than to any old theme.
        centre = _centre(vectors, rows)
        likeness = [centre @ _centre(vectors, other) for other in groups]
        if groups and max(likeness) > (directions @ centre).max():
            groups[np.argmax(likeness)] = np.union1d(groups[np.argmax(likeness)], rows)
        elif len(rows := np.setdiff1d(rows, np.concatenate([rows[:0], *groups]))) >= FEWEST_ROWS:
            groups.append(rows)
    return groups


def _centre(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.asarray(unit_rows(vectors[rows].sum(axis=0, keepdims=True)))[0]


def _cosines(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return each vector's cosine with the mean of `rows`. One of those is compared with the others' mean."""
    total = vectors[rows].sum(axis=0)
    products, lengths = vectors @ total, np.full(len(vectors), total @ total)
    lengths[rows] += 1 - 2 * products[rows]
    products[rows] -= 1
    return products / np.sqrt(lengths.clip(1e-6))
