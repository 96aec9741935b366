"""Retrieval precision by cosine similarity, a block of queries at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from reprlab.metrics.products import RowMatrix

FRACTIONS = (0.0001, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.8, 1.0)
BLOCK_CELLS = 1 << 22

# A 32-bit key holds the similarity, rounded to 2^-20, above the number of shared labels. One plain sort
# then ranks both, and similarities that differ only by rounding error count as tied.
_SIMILARITY_STEPS = 1 << 20
_LABEL_BITS = 10


def unit_rows(vectors: np.ndarray | csr_array) -> np.ndarray | csr_array:
    """Return each row of `vectors` at unit length. A zero row stays zero, and so ties with everything."""
    norms = np.sqrt((vectors * vectors).sum(axis=1))
    scaled = vectors * (1 / np.where(norms > 0, norms, 1))[:, None]
    return (scaled.tocsr() if issparse(scaled) else scaled).astype(np.float32, copy=False)


def cosines(queries: np.ndarray | csr_array, index_transposed: np.ndarray | csr_array) -> np.ndarray:
    """Return the cosine of each row of `queries` with each column of `index_transposed`, both unit length."""
    block = queries @ index_transposed
    return block if isinstance(block, np.ndarray) else block.toarray()


def cosine_blocks(
    queries: np.ndarray | csr_array, index: np.ndarray | csr_array | RowMatrix
) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield some rows of `queries` at a time, with their cosines to every row of `index`.

    An `index` that is asked often can be given as a `RowMatrix` of its unit rows.
    """
    queries, prepared = (
        unit_rows(queries),
        index if isinstance(index, RowMatrix) else RowMatrix(unit_rows(index)),
    )
    step = max(1, BLOCK_CELLS // prepared.dense.shape[1])
    for start in range(0, queries.shape[0], step):
        rows = slice(start, start + step)
        yield rows, prepared.dots(queries[rows])


def precision(
    queries: np.ndarray | csr_array,
    query_labels: csr_array,
    index: np.ndarray | csr_array,
    index_labels: csr_array,
    fractions: Sequence[float] = FRACTIONS,
) -> np.ndarray:
    """Return the precision of retrieval, with a row per query and a column per fraction.

    Documents tied at the cut-off count by their expected share, so the order of the index never matters.

    Args:
        queries: A vector per query.
        query_labels: Their labels, as a 0/1 matrix. A query with several gets the mean over its labels.
        index: A vector per document that can be retrieved.
        index_labels: Their labels, with the same columns.
        fractions: The shares of the index to retrieve. Each retrieves at least one document.
    """
    size = index.shape[0]
    counts = np.maximum(1, np.floor(np.array(fractions) * size + 1e-9)).astype(np.int64)
    holders = index_labels.T.tocsr().astype(np.int32)
    result = np.empty((queries.shape[0], len(counts)))
    for rows, similarities in cosine_blocks(queries, index):
        keys = np.rint(similarities * -_SIMILARITY_STEPS).astype(np.int32)
        keys <<= _LABEL_BITS
        keys += (query_labels[rows].astype(np.int32) @ holders).toarray().clip(max=(1 << _LABEL_BITS) - 1)
        keys.sort(axis=1)
        result[rows] = _expected_hits(keys, counts)
    return result / counts / query_labels.sum(axis=1)[:, None]


def _expected_hits(keys: np.ndarray, counts: np.ndarray) -> np.ndarray:
    mask = (1 << _LABEL_BITS) - 1
    hits = np.zeros((len(keys), keys.shape[1] + 1), np.int32)
    np.cumsum(keys & mask, axis=1, out=hits[:, 1:])
    tied = keys[:, counts - 1] & ~mask
    first = np.array([row.searchsorted(low) for row, low in zip(keys, tied, strict=True)])
    end = np.array([row.searchsorted(low + (mask + 1)) for row, low in zip(keys, tied, strict=True)])
    before, through = np.take_along_axis(hits, first, 1), np.take_along_axis(hits, end, 1)
    return before + (through - before) * (counts - first) / (end - first)


def centred(vectors: Any, centre: np.ndarray) -> np.ndarray:
    """Return dense `vectors` at unit length, less `centre`, and at unit length again."""
    return np.asarray(unit_rows(unit_rows(vectors) - centre))
