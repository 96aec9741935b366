"""Correlations. They are NaN where one side is constant."""

import numpy as np


def pearson(first: np.ndarray, second: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Return Pearson's correlation of `first` and `second`, once for each resample (row) of `weights`."""
    weights = np.ones(len(first)) if weights is None else weights
    weights = weights / weights.sum(axis=-1, keepdims=True)
    x, y = (np.asarray(values, np.float64) - np.median(values) for values in (first, second))
    mean_x, mean_y = weights @ x, weights @ y
    spread = (weights @ x**2 - mean_x**2) * (weights @ y**2 - mean_y**2)
    return (weights @ (x * y) - mean_x * mean_y) / np.sqrt(np.where(spread > 1e-30, spread, np.nan))


def spearman(first: np.ndarray, second: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Return the `pearson` correlation of the ranks of `first` and `second`, under the same `weights`."""
    return pearson(ranks(first), ranks(second), weights)


def ranks(values: np.ndarray) -> np.ndarray:
    """Return the rank of each of `values`, counting from 1. Ties share their mean rank."""
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes - 1) / 2)[groups]
