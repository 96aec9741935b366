"""Products of sparse rows, in which the features that many rows hold are multiplied as dense ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse, vstack

# A dense product is some hundred times as fast per cell, and a feature costs the square of its share.
FREQUENT_SHARE = 0.05
# For products with a dense table, where a feature costs only its share.
FREQUENT_FOR_TABLES = 0.03
GRAM_ROWS = 512


class RowMatrix:
    """Dense or sparse `rows`, prepared for many products. Features in a larger `share` of them are dense."""

    def __init__(self, rows: np.ndarray | csr_array, share: float = FREQUENT_SHARE) -> None:
        if not issparse(rows):
            self.frequent, self.dense = None, rows.T
            return
        columns = csr_array(rows.T)
        self.frequent = np.flatnonzero(np.diff(columns.indptr) > share * rows.shape[0])
        self.dense = columns[self.frequent].toarray()
        is_rare = np.ones(columns.shape[0], columns.dtype)
        is_rare[self.frequent] = 0
        self.rare = csr_array(columns * is_rare[:, None])
        self.rare.eliminate_zeros()

    def dots(self, others: np.ndarray | csr_array) -> np.ndarray:
        """Return the dot product of each row of `others` with each of these rows."""
        if self.frequent is None:
            return others @ self.dense
        others = csr_array(others)
        products = others[:, self.frequent].toarray() @ self.dense
        products += (others @ self.rare).toarray()
        return products

    def times(self, table: np.ndarray) -> np.ndarray:
        """Return `rows @ table`."""
        if self.frequent is None:
            return self.dense.T @ table
        return self.rare.T @ table + self.dense.T @ table[self.frequent]

    def transposed_times(self, table: np.ndarray) -> np.ndarray:
        """Return `rows.T @ table`."""
        if self.frequent is None:
            return self.dense @ table
        products = self.rare @ table
        products[self.frequent] = self.dense @ table
        return products


def gram(rows: np.ndarray | csr_array) -> np.ndarray:
    """Return the dot product of each pair of `rows`."""
    if not issparse(rows):
        return rows @ rows.T
    whole = RowMatrix(rows)
    products = np.empty((rows.shape[0],) * 2, rows.dtype)
    np.matmul(whole.dense.T, whole.dense, out=products)  # NumPy computes only half of a symmetric product
    for start in range(0, len(products), GRAM_ROWS):
        block = slice(start, start + GRAM_ROWS)
        products[block] += (rows[block] @ whole.rare).toarray()
    return products


def stacked(parts: Sequence[Any]) -> Any:
    """Return dense or sparse `parts`, one below another."""
    return vstack(parts, "csr") if issparse(parts[0]) else np.vstack(parts)
