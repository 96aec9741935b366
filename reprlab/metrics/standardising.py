"""Vectors on one scale, so that one grid of strengths suits every model's probe."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse


@dataclass(frozen=True)
class Standardisation:
    """Vectors lose `centre`, are turned to `axes` if there are any, and are divided by `spread`."""

    centre: np.ndarray
    axes: np.ndarray | None
    spread: float
    # Each feature's mean square afterwards. They sum to 1.
    moments: np.ndarray

    def undone(self, weight: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a classifier of the vectors as given, from one of the standardised vectors."""
        weight = (weight if self.axes is None else self.axes @ weight) / self.spread
        return weight, bias - self.centre @ weight


def standardise(vectors: Any, max_rotated_width: int) -> tuple[Any, Standardisation]:
    """Return `vectors` in float32 at a mean square norm of 1, and what was done. Sparse ones stay sparse."""
    count, width = vectors.shape
    centre = np.zeros(width, np.float32) if issparse(vectors) else vectors.mean(axis=0)
    rows, axes = (vectors if issparse(vectors) else vectors - centre).astype(np.float32, copy=False), None
    if not issparse(rows) and width <= min(max_rotated_width, 4 * count):
        axes = np.linalg.eigh(rows.T @ rows)[1]
        rows = rows @ axes
    moments = np.asarray((rows * rows).sum(axis=0)) / count
    spread = float(np.sqrt(moments.sum())) or 1.0
    return rows / np.float32(spread), Standardisation(centre, axes, spread, moments / spread**2)
