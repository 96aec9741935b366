"""Word vectors made ready to serve as a prior."""

import numpy as np


def standardized(vectors: np.ndarray) -> np.ndarray:
    """Return `vectors` centred, at a mean square norm of 1. Zero rows are missing words, and stay zero."""
    vectors, known = vectors.copy(), vectors.any(axis=1)
    if known.any():
        vectors[known] -= vectors[known].mean(axis=0)
        vectors /= max(float(np.sqrt(np.square(vectors[known]).sum(axis=1).mean())), 1e-12)
    return vectors
