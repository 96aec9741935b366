"""Nearest neighbours by cosine, a block of queries at a time, so that memory stays linear."""

import numpy as np

BLOCK_CELLS = 1 << 22


def nearest(queries: np.ndarray, index: np.ndarray, count: int, own: np.ndarray | None = None) -> np.ndarray:
    """Find each query's nearest rows.

    Args:
        queries: Rows at unit length.
        index: The rows to search, at unit length.
        count: How many to find for each query.
        own: For each query, a row of `index` to leave out, or -1.

    Returns:
        For each query, the places in `index` of its nearest rows, nearest first.
    """
    found, step = np.empty((len(queries), count), np.int32), max(16, BLOCK_CELLS // len(index))
    for start in range(0, len(queries), step):
        rows = slice(start, start + step)
        scores = queries[rows] @ index.T
        if own is not None:
            present = np.flatnonzero(own[rows] >= 0)
            scores[present, own[rows][present]] = -np.inf
        best = np.argpartition(scores, -count, axis=1)[:, -count:]
        order = np.argsort(-np.take_along_axis(scores, best, 1), axis=1, kind="stable")
        found[rows] = np.take_along_axis(best, order, 1)
    return found
