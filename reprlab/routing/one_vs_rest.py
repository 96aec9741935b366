"""A logistic regression for each class, for rows with several labels.

All classes share each pass over the rows. scikit-learn fits one at a time, which on n-grams is far slower.
"""

from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack
from scipy.sparse import csr_array

from reprlab.metrics.products import gram
from reprlab.routing.lbfgs import minimise_each

TOLERANCE = 1e-4
BLOCK_CELLS = 1 << 22
MIN_GROUP = 16
# Wider dense rows are not rotated, which would cost more than it saves.
MAX_ROTATED_WIDTH = 2500
# Sparse rows are replaced by a dense factor, of at most 400 MB, if it has this few cells per entry of theirs.
MAX_FACTORED_ROWS, MAX_CELLS_PER_ENTRY = 10_000, 20


class _Features:
    """The rows as given. Weights, logits and errors all have a row per class."""

    def __init__(self, rows: np.ndarray | csr_array) -> None:
        self.rows, self.order = rows, np.arange(rows.shape[0])
        self.moments = np.asarray((rows * rows).sum(axis=0)) / rows.shape[0]

    def logits(self, weights: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(weights @ self.rows.T)

    def gradients(self, errors: np.ndarray) -> np.ndarray:
        return errors @ self.rows

    def original(self, weights: np.ndarray) -> np.ndarray:
        return weights


class _Rotated(_Features):
    """Dense rows turned to their principal axes, along which the weights hardly depend on each other."""

    def __init__(self, rows: np.ndarray) -> None:
        self.axes = np.linalg.eigh(rows.T @ rows)[1]
        super().__init__(rows @ self.axes)

    def original(self, weights: np.ndarray) -> np.ndarray:
        return weights @ self.axes.T


class Factor(_Features):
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


class OneVsRest:
    """Float32 `rows` and their 0/1 `targets`, solved at one strength after another."""

    def __init__(self, rows: np.ndarray | csr_array, targets: csr_array) -> None:
        count, width = rows.shape
        if isinstance(rows, np.ndarray):
            kind: Any = _Rotated if width <= min(MAX_ROTATED_WIDTH, 4 * count) else _Features
        else:
            is_full = count <= min(width, MAX_FACTORED_ROWS) and count**2 <= MAX_CELLS_PER_ENTRY * rows.size
            kind = Factor if is_full else _Features
        self.features = kind(rows)
        self.members = csr_array(targets[self.features.order].T)
        # A class's weights, and then its bias.
        self.solution = np.zeros((targets.shape[1], len(self.features.moments) + 1), np.float32)
        sizes = self.members.sum(axis=1)
        self.solution[:, -1] = np.log(sizes / (count - sizes))
        self.path: list[tuple[float, np.ndarray]] = []

    def solve(self, strength: float) -> tuple[np.ndarray, np.ndarray, bool]:
        """Return weights with a column per class, the biases, and whether every class converged."""
        penalty = 1 / (strength * self.members.shape[1])
        starts, converged = self._starts(penalty), True
        self.solution, step = np.empty_like(starts), max(MIN_GROUP, BLOCK_CELLS // self.members.shape[1])
        for first in range(0, len(starts), step):
            group = slice(first, first + step)
            scales = self._scales(starts[group], penalty)
            objectives = partial(self._objectives, self.members[group], scales, penalty)
            found, is_done = minimise_each(objectives, starts[group] / scales, TOLERANCE)
            self.solution[group], converged = found * scales, converged and is_done
        self.path = [*self.path[-1:], (np.log(penalty), self.solution)]
        return self.features.original(self.solution[:, :-1]).T, self.solution[:, -1], converged

    def _starts(self, penalty: float) -> np.ndarray:
        """Solutions are nearly linear in the logarithm of the penalty."""
        if len(self.path) < 2 or not self.path[0][0] > self.path[1][0] > np.log(penalty):
            return self.solution
        (before, earlier), (last, latest) = self.path
        return latest + np.float32(min(1, (np.log(penalty) - last) / (last - before))) * (latest - earlier)

    def _logits(self, solutions: np.ndarray) -> np.ndarray:
        logits = self.features.logits(solutions[:, :-1])
        logits += solutions[:, -1:]
        return logits

    def _scales(self, starts: np.ndarray, penalty: float) -> np.ndarray:
        """Each weight is searched for on the scale of its own curvature, which saves most of the steps."""
        odds = _small_odds(self._logits(starts))
        curvatures = (odds / np.square(1 + odds)).mean(axis=1, keepdims=True).clip(1e-8)
        return (
            np.hstack([curvatures * self.features.moments + penalty, curvatures]).astype(np.float32) ** -0.5
        )

    def _objectives(
        self, members: csr_array, scales: np.ndarray, penalty: float, points: np.ndarray, which: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        solutions, hits = points * scales[which], members[which].nonzero()
        weights, count = solutions[:, :-1], members.shape[1]
        wrong = self._logits(solutions)
        wrong[hits] *= -1  # now each is the log odds of a mistake
        odds = _small_odds(wrong)
        values = (np.log1p(odds) + np.maximum(wrong, 0)).sum(axis=1).astype(float) / count
        errors = np.where(wrong > 0, 1, odds) / ((1 + odds) * count)
        errors[hits] *= -1
        gradients = np.empty_like(solutions)
        gradients[:, :-1] = self.features.gradients(errors) + np.float32(penalty) * weights
        gradients[:, -1] = errors.sum(axis=1)
        return values + penalty / 2 * np.vecdot(weights, weights), gradients * scales[which]


def _small_odds(logits: np.ndarray) -> np.ndarray:
    """The odds of the less likely answer. Far lower values would be denormal numbers, and slow."""
    return np.exp(np.maximum(-np.abs(logits), -50))
