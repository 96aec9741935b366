"""Count the rows that hold each word, so that a model can leave out what only one row holds."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Copies count as one row, up to this many. More are a form letter or an alert, whose words a model needs.
COPIES_PER_ROW = 20
FEWEST_ROWS = 2


def count_holders(counts: csr_array, groups: np.ndarray) -> np.ndarray:
    """Return how many rows hold each column of `counts`. Rows with one number in `groups` are copies."""
    from scipy.sparse import csr_array

    rows, columns = counts.shape
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    copied = np.flatnonzero(sizes[members] > 1)
    copies = counts[copied].astype(bool).astype(np.int32)
    ones = np.ones(len(copied), np.int32)
    by_group = csr_array((ones, (members[copied], np.arange(len(copied)))), (rows, len(copied))) @ copies
    surplus = by_group.data - np.ceil(by_group.data / COPIES_PER_ROW)
    holders = np.bincount(counts.indices, minlength=columns)
    return holders - np.bincount(by_group.indices, surplus, columns).astype(np.int64)


def is_shared(counts: csr_array, texts: list[str], groups: np.ndarray) -> np.ndarray:
    """Return whether several rows of a split, with these `texts` and `groups`, hold each column."""
    # The groups of a corpus with queries are those of the queries, so a document can be in several.
    firsts: dict[str, int] = {}
    same_text = np.array([firsts.setdefault(text, row) for row, text in enumerate(texts)], np.int64)
    return np.minimum(count_holders(counts, groups), count_holders(counts, same_text)) >= FEWEST_ROWS
