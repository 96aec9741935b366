"""A classifier's rows, in whichever equivalent form its weights are found soonest."""

from typing import Any

import numpy as np
from scipy import linalg
from scipy.linalg import blas, lapack
from scipy.sparse import csr_array

from reprlab.metrics.products import FREQUENT_FOR_TABLES, RowMatrix, gram

TOLERANCE_PER_WEIGHT, TIGHTEST, LOOSEST = 1e-8, 1e-6, 1e-3
# Wider dense rows are not rotated, which would cost more than it saves.
MAX_ROTATED_WIDTH = 2500
# Sparse rows are replaced by a dense factor, of at most 400 MB, if it has this few cells per entry of theirs.
MAX_FACTORED_ROWS, MAX_CELLS_PER_ENTRY = 10_000, 20


class _Features:
    """The rows as given. Weights, logits and errors all have a row per class."""

    def __init__(self, rows: np.ndarray | csr_array) -> None:
        self.rows, self.order = RowMatrix(rows, FREQUENT_FOR_TABLES), np.arange(rows.shape[0])
        self.moments = np.asarray((rows * rows).sum(axis=0)) / rows.shape[0]

    def logits(self, weights: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(self.rows.times(np.ascontiguousarray(weights.T)).T)

    def gradients(self, errors: np.ndarray) -> np.ndarray:
        return self.rows.transposed_times(np.ascontiguousarray(errors.T)).T

    def original(self, weights: np.ndarray) -> np.ndarray:
        return weights


class _Rotated(_Features):
    """Dense rows turned to their principal axes, along which the weights hardly depend on each other."""

    def __init__(self, rows: np.ndarray) -> None:
        self.axes = linalg.eigh(rows.T @ rows, driver="evd", check_finite=False)[1]
        super().__init__(rows @ self.axes)

    def original(self, weights: np.ndarray) -> np.ndarray:
        return weights @ self.axes.T


class _Spanned(_Features):
    """Like `_Rotated`, for rows that are fewer than they are wide: only the axes that they span are kept."""

    def __init__(self, rows: np.ndarray) -> None:
        sizes, directions = linalg.eigh(rows @ rows.T, driver="evd", check_finite=False)
        kept = sizes > 1e-6 * sizes[-1]
        self.given, self.shares = rows, directions[:, kept] / np.sqrt(sizes[kept])
        super().__init__(directions[:, kept] * np.sqrt(sizes[kept]))

    def original(self, weights: np.ndarray) -> np.ndarray:
        return weights @ self.shares.T @ self.given


class _Factor(_Features):
    """Triangular rows with the same dot products, which give the same classifiers, from fewer weights."""

    def __init__(self, rows: csr_array) -> None:
        count = rows.shape[0]
        self.factor, pivots, self.rank, _ = lapack.spstrf(gram(rows).T, lower=True, overwrite_a=True)
        # LAPACK leaves what was there above the diagonal, and past the rank.
        for column in range(count):
            self.factor[: column if column < self.rank else count, column] = 0
        self.order = pivots - 1
        self.by_feature = csr_array(rows[self.order[: self.rank]].T)
        self.moments = np.einsum("ij,ij->j", self.factor, self.factor) / count

    def logits(self, weights: np.ndarray) -> np.ndarray:
        return blas.strmm(1, self.factor, weights.T, lower=True).T

    def gradients(self, errors: np.ndarray) -> np.ndarray:
        return blas.strmm(1, self.factor, errors.T, lower=True, trans_a=True).T

    def original(self, weights: np.ndarray) -> np.ndarray:
        kept = slice(self.rank)
        shares, _ = lapack.strtrs(self.factor[:, kept], weights.T[kept], lower=True, trans=1)
        return (self.by_feature @ shares).T


def features_of(rows: np.ndarray | csr_array) -> _Features:
    """Return `rows` in the form that suits their shape and sparsity."""
    count, width = rows.shape
    if isinstance(rows, np.ndarray):
        is_wide = count < min(width, MAX_ROTATED_WIDTH) and rows.any()
        kind: Any = _Spanned if is_wide else _Rotated if width <= MAX_ROTATED_WIDTH else _Features
    else:
        is_full = count <= min(width, MAX_FACTORED_ROWS) and count**2 <= MAX_CELLS_PER_ENTRY * rows.size
        kind = _Factor if is_full and rows.size else _Features
    return kind(rows)


def tolerance_for(weights: int) -> float:
    """Return the share of the loss that a search may leave. With few weights, more steps cost little."""
    return min(max(TOLERANCE_PER_WEIGHT * weights, TIGHTEST), LOOSEST)


def curvature_scales(curvatures: np.ndarray, moments: np.ndarray, penalty: float | np.ndarray) -> np.ndarray:
    """Return a scale for each class's weights and then its bias, from the classes' mean `curvatures`.

    Searching for each weight on the scale of its own curvature saves most of the steps.
    """
    curvatures = curvatures.clip(1e-8)
    return 1 / np.sqrt(np.hstack([curvatures * moments + penalty, curvatures], dtype=np.float32))


class SolutionPath:
    """The last two solutions. They are nearly linear in the logarithm of the penalty."""

    def __init__(self) -> None:
        self.points: list[tuple[float, np.ndarray]] = []

    def add(self, penalty: float, solution: np.ndarray) -> None:
        """Record the `solution` at this `penalty`."""
        self.points = [*self.points[-1:], (np.log(penalty), solution)]

    def start(self, penalty: float, otherwise: np.ndarray) -> np.ndarray:
        """Return where to start the search at this `penalty`."""
        if len(self.points) < 2 or not self.points[0][0] > self.points[1][0] > np.log(penalty):
            return otherwise
        (before, earlier), (last, latest) = self.points
        return latest + np.float32(min(1, (np.log(penalty) - last) / (last - before))) * (latest - earlier)
