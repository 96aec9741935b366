"""Principal axes of dense or sparse vectors, in time that is linear in the number of rows."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from reprlab.metrics.products import FREQUENT_FOR_TABLES, RowMatrix

MAX_ROWS = 30_000
# Of a sparse matrix, the columns with the most weight. The rest hardly move its leading axes.
MAX_COLUMNS = 20_000


def principal_axes(rows: Any, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Find the directions that keep most of the rows' inner products. Centre dense rows first for PCA.

    Args:
        rows: A dense or sparse matrix.
        count: How many axes, at most.
        seed: For the sample of rows and the random start.

    Returns:
        The columns that are used, and the axes over those columns, one per column of the result.
    """
    rng = np.random.default_rng(seed)
    rows = rows[np.sort(rng.permutation(rows.shape[0])[:MAX_ROWS])]
    if not issparse(rows):
        axes = _eigen(rows.T @ rows)[1][:, ::-1][:, :count]
        return np.arange(rows.shape[1]), np.ascontiguousarray(axes, np.float32)
    columns = np.sort(np.argsort(-(rows * rows).sum(axis=0), kind="stable")[:MAX_COLUMNS])
    rows = rows[:, columns]
    count = min(count, *rows.shape)
    # Subspace iteration (Halko, Martinsson and Tropp 2011).
    prepared = RowMatrix(rows, FREQUENT_FOR_TABLES)
    spanned = prepared.transposed_times(rng.standard_normal((rows.shape[0], count + count // 4), np.float32))
    for _ in range(2):
        spanned = prepared.transposed_times(_orthonormal(prepared.times(spanned)))
    eigenvalues, directions = _eigen(spanned.T @ spanned)
    leading = np.flatnonzero(eigenvalues > 1e-6 * eigenvalues[-1])[::-1][:count]
    axes = spanned @ (directions[:, leading] / np.sqrt(eigenvalues[leading]))
    return columns, np.pad(axes, ((0, 0), (0, count - axes.shape[1])))


def _eigen(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the eigenvalues, ascending, and the eigenvectors of a symmetric `matrix`.

    NumPy's `eigh` takes float32 through float64, at twice the time.
    """
    from scipy.linalg import eigh

    return eigh(matrix, driver="evd", check_finite=False)


def _orthonormal(basis: np.ndarray) -> np.ndarray:
    """Return an orthonormal basis of the same space, without its empty directions.

    It goes through the Gram matrix, which is several times as fast as QR.
    """
    exact = basis.astype(np.float64)
    eigenvalues, directions = _eigen(exact.T @ exact)
    kept = eigenvalues > 1e-11 * eigenvalues[-1]
    return basis @ (directions[:, kept] / np.sqrt(eigenvalues[kept])).astype(np.float32)
