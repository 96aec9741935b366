"""A logistic regression for each class, for rows with several labels.

All classes share each pass over the rows. scikit-learn fits one at a time, which on n-grams is far slower.
"""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from reprlab.routing.solvers.features import SolutionPath, curvature_scales, features_of, tolerance_for
from reprlab.routing.solvers.lbfgs import minimise_each

# A class alone is cheap, but there are many, so its search is never as tight as it could be.
TOLERANCE = 1e-4
BLOCK_CELLS = 1 << 22
MIN_GROUP = 16


def penalty_shares(sizes: np.ndarray) -> np.ndarray:
    """Return the share of the penalty for classes of these `sizes`.

    Under the penalty that suits the largest class, a rare one would hardly ever be predicted.
    """
    return np.sqrt(sizes / sizes.max(initial=1), dtype=np.float32)


class OneVsRest:
    """Float32 `rows` and their 0/1 `targets`, solved at one strength after another."""

    def __init__(self, rows: np.ndarray | csr_array, targets: csr_array) -> None:
        count, self.features = rows.shape[0], features_of(rows)
        self.members = csr_array(targets[self.features.order].T)
        # A class's weights, and then its bias.
        self.solution = np.zeros((targets.shape[1], len(self.features.moments) + 1), np.float32)
        sizes = self.members.sum(axis=1)
        self.solution[:, -1] = np.log(sizes / (count - sizes))
        self.path, self.shares = SolutionPath(), penalty_shares(sizes)[:, None]

    def solve(self, strength: float) -> tuple[np.ndarray, np.ndarray, bool]:
        """Return weights with a column per class, the biases, and whether every class converged."""
        penalty = 1 / (strength * self.members.shape[1])
        starts, converged = self.path.start(penalty, self.solution), True
        self.solution, step = np.empty_like(starts), max(MIN_GROUP, BLOCK_CELLS // self.members.shape[1])
        for first in range(0, len(starts), step):
            group = slice(first, first + step)
            penalties = np.float32(penalty) * self.shares[group]
            scales = self._scales(starts[group], penalties)
            objectives = partial(self._objectives, self.members[group], scales, penalties)
            minima, is_done = minimise_each(
                objectives, starts[group] / scales, max(TOLERANCE, tolerance_for(starts.size))
            )
            self.solution[group], converged = minima * scales, converged and is_done
        self.path.add(penalty, self.solution)
        return self.features.original(self.solution[:, :-1]).T, self.solution[:, -1], converged

    def _logits(self, solutions: np.ndarray) -> np.ndarray:
        logits = self.features.logits(solutions[:, :-1])
        logits += solutions[:, -1:]
        return logits

    def _scales(self, starts: np.ndarray, penalties: np.ndarray) -> np.ndarray:
        odds = _small_odds(self._logits(starts))
        curvatures = (odds / np.square(1 + odds)).mean(axis=1, keepdims=True)
        return curvature_scales(curvatures, self.features.moments, penalties)

    def _objectives(
        self,
        members: csr_array,
        scales: np.ndarray,
        penalties: np.ndarray,
        points: np.ndarray,
        which: np.ndarray,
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
        gradients[:, :-1] = self.features.gradients(errors) + penalties[which] * weights
        gradients[:, -1] = errors.sum(axis=1)
        return values + penalties[which, 0] / 2 * np.vecdot(weights, weights), gradients * scales[which]


def _small_odds(logits: np.ndarray) -> np.ndarray:
    """Return the odds of the less likely answer. Far lower values would be denormal numbers, and slow."""
    return np.exp(np.maximum(-np.abs(logits), -50))
