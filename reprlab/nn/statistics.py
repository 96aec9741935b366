"""Starting values from the training data. A bias that starts at the base rate leaves the weights free."""

import numpy as np

from reprlab.data.packed import Packed
from reprlab.data.schema import Items


def log_unigram(documents: Packed, words: int) -> np.ndarray:
    """Return the log-frequency in `documents` of each of `words` words, with 1 added to every count."""
    counts = documents.word_counts(words) + 1.0
    return np.log(counts / counts.sum()).astype(np.float32)


def base_rate_logits(items: Items, width: int) -> np.ndarray:
    """Return the log-odds in `items` that each of `width` features is on, or that each word is present."""
    on = items.capped("sets").word_counts(width) if isinstance(items, Packed) else items.sum(0, np.float64)
    return (np.log(on + 1) - np.log(len(items) - on + 1)).astype(np.float32)
