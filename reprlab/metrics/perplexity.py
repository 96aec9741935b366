"""Perplexity, as the DocNADE papers define it."""

import numpy as np


def perplexity(log_likelihoods: np.ndarray, lengths: np.ndarray) -> float:
    """exp(-mean over documents of log p / length), averaged over the columns: reading directions."""
    per_word = log_likelihoods.reshape(len(lengths), -1) / lengths[:, None]
    with np.errstate(over="ignore"):
        return float(np.exp(-per_word.mean(axis=0)).mean())
