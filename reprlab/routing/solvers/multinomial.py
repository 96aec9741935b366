"""Multinomial logistic regression, for rows with one label each.

It has the optimum of scikit-learn's, and gets there several times sooner: each weight is searched for on the
scale of its own curvature, and in float32.
"""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from reprlab.routing.solvers.features import SolutionPath, curvature_scales, features_of, tolerance_for
from reprlab.routing.solvers.lbfgs import minimise_each


class Multinomial:
    """Float32 `rows` and their 0/1 `targets`, solved at one strength after another."""

    def __init__(self, rows: np.ndarray | csr_array, targets: csr_array) -> None:
        self.features = features_of(rows)
        self.hits = targets.indices[self.features.order], np.arange(rows.shape[0])
        # A class's weights, and then its bias.
        self.solution = np.zeros((targets.shape[1], len(self.features.moments) + 1), np.float32)
        self.path = SolutionPath()

    def solve(self, strength: float) -> tuple[np.ndarray, np.ndarray, bool]:
        """Return weights with a column per class, the biases, and whether the search converged."""
        # Two classes share one margin, whose weights scikit-learn's C penalises once.
        penalty = (1 + (len(self.solution) == 2)) / (strength * len(self.hits[0]))
        start = self.path.start(penalty, self.solution)
        probabilities = self._probabilities(start)[0]
        curvatures = (probabilities * (1 - probabilities)).mean(axis=1, keepdims=True)
        scales = curvature_scales(curvatures, self.features.moments, penalty)
        tolerance = tolerance_for(start.size)
        minima, converged = minimise_each(
            partial(self._objective, scales, penalty), (start / scales).reshape(1, -1), tolerance
        )
        self.solution = minima.reshape(scales.shape) * scales
        self.path.add(penalty, self.solution)
        return self.features.original(self.solution[:, :-1]).T, self.solution[:, -1], converged

    def _probabilities(self, solution: np.ndarray) -> tuple[np.ndarray, float]:
        """Return each class's probability for each row, and the rows' summed loss."""
        logits = self.features.logits(solution[:, :-1])
        logits += solution[:, -1:]
        logits -= logits.max(axis=0)
        right = logits[self.hits].sum(dtype=float)
        # Far lower values would be denormal, and slow.
        np.exp(np.maximum(logits, -40, out=logits), out=logits)
        totals = logits.sum(axis=0)
        logits /= totals
        return logits, float(np.log(totals).sum(dtype=float) - right)

    def _objective(
        self, scales: np.ndarray, penalty: float, point: np.ndarray, _: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        solution, count = point.reshape(scales.shape) * scales, len(self.hits[0])
        (errors, loss), weights = self._probabilities(solution), solution[:, :-1]
        errors[self.hits] -= 1
        errors /= count
        gradient = np.empty_like(solution)
        gradient[:, :-1] = self.features.gradients(errors) + np.float32(penalty) * weights
        gradient[:, -1] = errors.sum(axis=1)
        gradient *= scales
        value = loss / count + penalty / 2 * np.vecdot(weights, weights).sum(dtype=float)
        return np.array([value]), gradient.reshape(1, -1)
