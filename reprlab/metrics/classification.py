"""Scores for predicted labels."""

import numpy as np
from scipy.sparse import csr_array


def accuracy_per_example(gold: csr_array, predicted: csr_array) -> np.ndarray:
    """1 where the whole set of labels is right."""
    return (abs(gold - predicted).sum(axis=1) == 0).astype(np.float64)


def f1_macro(gold: csr_array, predicted: csr_array, weights: np.ndarray | None = None) -> np.ndarray:
    """The mean F1 of the classes that occur or are predicted. Each row of `weights` is one resample."""
    weights = np.ones(gold.shape[0]) if weights is None else weights
    hits, attempts = weights @ (gold * predicted), weights @ (gold + predicted)
    return (2 * hits / np.maximum(attempts, 1e-12)).sum(-1) / (attempts > 0).sum(-1)
