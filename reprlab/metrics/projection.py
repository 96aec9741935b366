"""Vectors on a plane."""

from typing import Any

import numpy as np

from reprlab.metrics.retrieval import unit_rows


def plane(vectors: Any) -> np.ndarray:
    """Return the first two principal components of `vectors` at unit length, as retrieval sees them."""
    rows = unit_rows(vectors)
    centre = np.asarray(rows.mean(axis=0))
    # Block power iteration, which never makes a sparse matrix dense.
    scores = np.random.default_rng(0).standard_normal((rows.shape[0], 8))
    for _ in range(10):
        axes = np.linalg.qr(rows.T @ scores - np.outer(centre, scores.sum(axis=0)))[0]
        scores = rows @ axes - centre @ axes
    left, spread, _ = np.linalg.svd(scores, full_matrices=False)
    points = (left * spread)[:, :2]
    return np.pad(points, ((0, 0), (0, 2 - points.shape[1]))).astype(np.float32)
