"""Windowed co-occurrence counts."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from reprlab.data.packed import Packed

PAIRS_PER_CHUNK = 1 << 24


def cooccurrence(documents: Packed, words: int, window: int) -> csr_array:
    """Count how often two words stand at most `window` apart within one of `documents`.

    The result is a sparse, symmetric matrix whose side is `words`, the size of the vocabulary.
    """
    # Each pair is counted above the diagonal only, and mirrored at the end, which halves the memory.
    upper = csr_array((words, words), dtype=np.int32)
    for chunk in documents.chunks(max(1, PAIRS_PER_CHUNK // window)):
        tokens, positions = chunk.tokens, chunk.positions
        earlier, later = [tokens[:0]], [tokens[:0]]
        for distance in range(1, min(window, int(positions.max(initial=0))) + 1):
            inside = positions[distance:] >= distance
            earlier.append(tokens[:-distance][inside])
            later.append(tokens[distance:][inside])
        first, second = np.concatenate(earlier), np.concatenate(later)
        pairs = (np.minimum(first, second), np.maximum(first, second))
        upper = upper + coo_array((np.ones(len(first), np.int32), pairs), shape=upper.shape).tocsr()
    return (upper + upper.T).tocsr()
