"""Nearest neighbours by cosine, a block of queries at a time, so that memory stays linear."""

import numpy as np

BLOCK_CELLS = 1 << 22


def nearest(
    queries: np.ndarray, index: np.ndarray, count: int, excluded: np.ndarray | None = None
) -> np.ndarray:
    """Find each query's nearest rows.

    Args:
        queries: Rows at unit length.
        index: The rows to search, at unit length.
        count: How many to find for each query.
        excluded: For each query, a row of `index` to leave out, or -1.

    Returns:
        For each query, the places in `index` of its nearest rows, nearest first.
    """
    neighbours, step = np.empty((len(queries), count), np.int32), max(16, BLOCK_CELLS // len(index))
    for start in range(0, len(queries), step):
        rows = slice(start, start + step)
        scores = queries[rows] @ index.T
        if excluded is not None:
            present = np.flatnonzero(excluded[rows] >= 0)
            scores[present, excluded[rows][present]] = -np.inf
        best = np.argpartition(scores, -count, axis=1)[:, -count:]
        order = np.argsort(-np.take_along_axis(scores, best, 1), axis=1, kind="stable")
        neighbours[rows] = np.take_along_axis(best, order, 1)
    return neighbours
