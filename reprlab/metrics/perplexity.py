"""Perplexity, as the DocNADE papers define it."""

import numpy as np


def perplexity(log_likelihoods: np.ndarray, lengths: np.ndarray) -> float:
    """Return exp(-mean over documents of `log_likelihoods` / `lengths`).

    If `log_likelihoods` has a column per reading direction, the columns' perplexities are averaged.
    """
    per_word = log_likelihoods.reshape(len(lengths), -1) / lengths[:, None]
    with np.errstate(over="ignore"):
        return float(np.exp(-per_word.mean(axis=0)).mean())
