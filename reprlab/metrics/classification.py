"""Scores for predicted labels."""

import numpy as np
from scipy.sparse import csr_array


def accuracy_per_example(gold: csr_array, predicted: csr_array) -> np.ndarray:
    """Return 1 for each row whose whole set of labels is right, and 0 for the others."""
    return (abs(gold - predicted).sum(axis=1) == 0).astype(np.float64)


def f1_macro(gold: csr_array, predicted: csr_array, weights: np.ndarray | None = None) -> np.ndarray:
    """Return the mean F1 of the classes that occur or are predicted. A row of `weights` is one resample."""
    weights = np.ones(gold.shape[0]) if weights is None else weights
    hits, attempts = weights @ (gold * predicted), weights @ (gold + predicted)
    return (2 * hits / np.maximum(attempts, 1e-12)).sum(-1) / (attempts > 0).sum(-1)
