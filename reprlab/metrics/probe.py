"""The linear probe: L2 logistic regression on frozen vectors, with its strength chosen on validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.special import expit

from reprlab.metrics.classification import f1_macro
from reprlab.metrics.lbfgs import minimise

BLOCK_CELLS = 1 << 22
TOLERANCE = 2e-5
# A search that ends at an edge of its grid goes on in steps of ten, within these.
WEAKEST, STRONGEST = 1e-3, 1e7
# Wider dense vectors are not turned to their principal axes, which would cost more than it saves.
MAX_ROTATED_WIDTH = 2500


@dataclass(frozen=True)
class Probe:
    """A fitted probe. Called with vectors, it returns their predicted labels as a 0/1 matrix."""

    # A row per feature and a column per class.
    weight: np.ndarray
    # Minus infinity for a class that training lacks.
    bias: np.ndarray
    # Whether a row may have several labels. Each class then has a classifier of its own.
    several: bool
    converged: bool = True

    def logits(self, vectors: Any) -> np.ndarray:
        """Return a score for each row of `vectors` and each class."""
        return vectors @ self.weight + self.bias

    def __call__(self, vectors: Any) -> csr_array:
        from scipy.sparse import vstack

        blocks = _blocks(max(1, vectors.shape[0]), len(self.bias))
        return vstack([chosen_labels(self.logits(vectors[rows]), self.several) for rows in blocks], "csr")


def chosen_labels(logits: np.ndarray, several: bool) -> csr_array:
    """Return each row's best class, and with `several` also every class that is likelier than not."""
    chosen = (logits > 0) & several
    chosen[np.arange(len(logits)), logits.argmax(axis=1)] = True
    return csr_array(chosen, dtype=np.float32)


def fit_probe(
    vectors: Any, labels: csr_array, strengths: Sequence[float], held_out: tuple[Any, csr_array] | None
) -> tuple[Probe, float]:
    """Fit a probe, with the strength that has the best macro F1 on held-out rows.

    The vectors are first centred, unless sparse, and scaled to a mean square norm of 1, so that one grid
    suits every model.

    Args:
        vectors: A dense or sparse row per training example.
        labels: Their classes, as a 0/1 matrix.
        strengths: Values of scikit-learn's C. If the best of several is at an edge, the grid grows.
        held_out: Vectors and labels to choose on. Without them, the middle strength is taken.

    Returns:
        The probe, and its strength.
    """
    grid, problem = sorted(strengths), _Problem(vectors, labels)
    if held_out is None or len(grid) == 1:
        return problem.solve(grid[len(grid) // 2]), grid[len(grid) // 2]
    scores: dict[float, float] = {}
    while grid:
        probe = problem.solve(strength := grid.pop(0))
        score = float(f1_macro(held_out[1], probe(held_out[0])))
        if score > max(scores.values(), default=-1):
            best = probe, strength
        scores[strength] = score
        if not grid and best[1] == max(scores) < STRONGEST:
            grid.append(10 * best[1])
        elif not grid and best[1] == min(scores) > WEAKEST and scores[best[1]] > min(scores.values()):
            grid.append(best[1] / 10)
    return best


class _Problem:
    """One training set, solved at one strength after another. Each solution starts the next."""

    def __init__(self, vectors: Any, labels: csr_array) -> None:
        self.several, sizes = bool(labels.sum(axis=1).max() > 1), labels.sum(axis=0)
        count, width = vectors.shape
        self.classes = np.flatnonzero((sizes > 0) & ((sizes < count) | (not self.several)))
        self.fixed_bias = np.where(sizes > 0, np.inf, -np.inf).astype(np.float32)
        self.targets = labels[:, self.classes].astype(np.float32)
        self.centre = np.zeros(width, np.float32) if issparse(vectors) else vectors.mean(axis=0)
        rows = (vectors if issparse(vectors) else vectors - self.centre).astype(np.float32, copy=False)
        self.axes = None
        if not issparse(rows) and width <= min(MAX_ROTATED_WIDTH, 4 * count):
            self.axes = np.linalg.eigh(rows.T @ rows)[1]
            rows = rows @ self.axes
        moments = np.asarray((rows * rows).sum(axis=0)) / count
        self.spread = float(np.sqrt(moments.sum())) or 1.0
        self.rows, self.moments = rows / np.float32(self.spread), moments / self.spread**2
        self.blocks = [
            (self.rows[b], self.targets[b].tocoo().coords) for b in _blocks(count, len(self.classes))
        ]
        # The last row is the bias.
        self.solution = np.zeros((width + 1, len(self.classes)), np.float32)
        self.curvature = 0.5 / max(2, len(self.classes))

    def solve(self, strength: float) -> Probe:
        penalty = 1 / (strength * self.rows.shape[0])
        # scikit-learn gives two classes one row of weights. Two rows reach the same fit at twice the penalty.
        penalty *= 2 if len(self.classes) == 2 and not self.several else 1
        # Each weight is searched for on the scale of its own curvature, which saves most of the steps.
        scale = np.append(self.curvature * self.moments + penalty, self.curvature) ** -0.5
        scale = scale.astype(np.float32)[:, None]

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = self._loss(point * scale, penalty)
            return value, np.multiply(gradient, scale, out=gradient)

        found, converged = minimise(objective, self.solution / scale, TOLERANCE)
        self.solution = found * scale
        fitted = (self.solution[:-1] if self.axes is None else self.axes @ self.solution[:-1]) / self.spread
        weight, bias = np.zeros((len(fitted), len(self.fixed_bias)), np.float32), self.fixed_bias.copy()
        weight[:, self.classes], bias[self.classes] = fitted, self.solution[-1] - self.centre @ fitted
        return Probe(weight, bias, self.several, converged)

    def _loss(self, solution: np.ndarray, penalty: float) -> tuple[float, np.ndarray]:
        weight, count = solution[:-1], self.rows.shape[0]
        total, gradient = 0.0, np.zeros_like(solution)
        for rows, hits in self.blocks:
            logits = rows @ weight + solution[-1]
            if self.several:
                total += np.logaddexp(0, logits).sum(dtype=float) - logits[hits].sum(dtype=float)
                errors = expit(logits)
            else:
                logits -= logits.max(axis=1, keepdims=True)
                errors = np.exp(logits.clip(min=-50))  # far lower values are denormal numbers, and slow
                sums = errors.sum(axis=1, keepdims=True)
                total += np.log(sums).sum(dtype=float) - logits[hits].sum(dtype=float)
                errors /= sums
            errors[hits] -= 1
            errors /= count
            gradient[:-1] += rows.T @ errors
            gradient[-1] += errors.sum(axis=0)
        gradient[:-1] += np.float32(penalty) * weight
        return total / count + penalty / 2 * float(np.vdot(weight, weight)), gradient


def _blocks(rows: int, classes: int) -> list[slice]:
    step = max(1, BLOCK_CELLS // max(1, classes))
    return [slice(start, start + step) for start in range(0, rows, step)]
