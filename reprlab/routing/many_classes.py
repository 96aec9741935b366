"""Logistic regression for thousands of classes on sparse vectors, where scikit-learn runs out of memory.

A class has weights only for the features of its own rows, so there are no more weights than the rows hold.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from reprlab.routing.lbfgs import minimise_each

BLOCK_CELLS = 1 << 20
TOLERANCE = 2e-5


class ManyClasses:
    """Sparse `rows` and their 0/1 `targets`, solved at one strength after another."""

    def __init__(self, rows: csr_array, targets: csr_array, several: bool) -> None:
        (self.count, classes), self.several = targets.shape, several
        # Where the weights lie. Its values are their places in `solution`, which ends with the biases.
        self.pattern = csr_array(abs(rows).T @ targets)
        self.pattern.data = np.arange(self.pattern.nnz)
        self.solution = np.zeros(self.pattern.nnz + classes, np.float32)
        self.moments = ((rows * rows).sum(axis=0) / self.count).repeat(np.diff(self.pattern.indptr))
        self.blocks, step = [], max(1, BLOCK_CELLS // classes)
        for block in (slice(start, start + step) for start in range(0, self.count, step)):
            used = np.unique(rows[block].indices)
            self.blocks.append((used, rows[block][:, used], targets[block].nonzero()))

    def solve(self, strength: float) -> tuple[csr_array, np.ndarray, bool]:
        """Return the weights, with a column per class, the biases, and whether the search converged."""
        penalty, size = 1 / (strength * self.count), self.pattern.nnz
        # Each weight is searched for on the scale of its own curvature, which saves most of the steps.
        curvature = 0.5 / self.pattern.shape[1]
        scale = np.full(len(self.solution), curvature**-0.5, np.float32)
        scale[:size] = (curvature * self.moments + penalty) ** -0.5

        def objective(points: np.ndarray, _: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            solution = points[0] * scale
            value, gradient = self._loss(solution)
            gradient[:size] += np.float32(penalty) * solution[:size]
            value += penalty / 2 * float(solution[:size] @ solution[:size])
            return np.array([value]), (gradient * scale)[None]

        found, converged = minimise_each(objective, (self.solution / scale)[None], TOLERANCE)
        self.solution = found[0] * scale
        values, bias = np.split(self.solution, [size])
        return (
            csr_array((values, self.pattern.indices, self.pattern.indptr), self.pattern.shape),
            bias,
            converged,
        )

    def _loss(self, solution: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the mean loss of the rows, without the penalty, and its gradient."""
        total, gradient, biases = 0.0, np.zeros_like(solution), slice(self.pattern.nnz, None)
        for used, rows, hits in self.blocks:
            own = self.pattern[used]
            logits = (rows @ csr_array((solution[own.data], own.indices, own.indptr), own.shape)).toarray()
            logits += solution[biases]
            if self.several:
                total += np.logaddexp(0, logits).sum(dtype=float)
                errors = expit(logits)
            else:
                logits -= logits.max(axis=1, keepdims=True)
                errors = np.exp(np.maximum(logits, -50))  # far lower values are denormal numbers, and slow
                total += np.log(sums := errors.sum(axis=1, keepdims=True)).sum(dtype=float)
                errors /= sums
            total -= logits[hits].sum(dtype=float)
            errors[hits] -= 1
            gradient[own.data] += (rows.T @ errors)[own.tocoo().coords]
            gradient[biases] += errors.sum(axis=0)
        return total / self.count, gradient / self.count
