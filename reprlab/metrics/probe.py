"""The linear probe: L2 logistic regression on frozen vectors, with its strength chosen on validation."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse, vstack
from scipy.special import expit

from reprlab.metrics.classification import f1_macro
from reprlab.metrics.lbfgs import minimise
from reprlab.metrics.one_vs_rest import OneVsRest
from reprlab.metrics.standardising import standardise

BLOCK_CELLS = 1 << 22
TOLERANCE = 2e-5
# A search that ends at an edge of its grid goes on in steps of ten, within these.
WEAKEST, STRONGEST = 1e-3, 1e7
# Of strengths that tie, the nearest to this wins. A weaker one may leave out a class of very few rows.
USUAL = 100
# Wider dense vectors are not turned to their principal axes, which would cost more than it saves.
MAX_ROTATED_WIDTH = 2500
# The search holds about twenty copies of the weights. With more than this, sparse vectors get a sparse probe.
MAX_WEIGHTS = 1 << 24


@dataclass(frozen=True)
class Probe:
    """A fitted probe. Called with vectors, it returns their predicted labels as a 0/1 matrix."""

    # A row per feature and a column per class. It is sparse if it would have more than MAX_WEIGHTS cells.
    weight: np.ndarray | csr_array
    # Minus infinity for a class that training lacks.
    bias: np.ndarray
    # Whether a row may have several labels. Each class then has a classifier of its own.
    several: bool
    converged: bool = True

    def logits(self, vectors: Any) -> np.ndarray:
        """Return a score for each row of `vectors` and each class."""
        scores = vectors @ self.weight
        return (scores.toarray() if issparse(scores) else scores) + self.bias

    def __call__(self, vectors: Any) -> csr_array:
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
    if held_out is None:
        strength = sorted(strengths)[len(strengths) // 2]
        return _problem(vectors, labels).solve(strength), strength
    (probe,), strength = fit_probes([(vectors, labels)], strengths, [held_out])
    return probe, strength


def fit_probes(
    folds: Sequence[tuple[Any, csr_array]],
    strengths: Sequence[float],
    held_out: Sequence[tuple[Any, csr_array]],
) -> tuple[list[Probe], float]:
    """Like `fit_probe` for each of several `folds`, at the strength that is best on all `held_out`."""
    grid, problems = sorted(strengths), [_problem(*fold) for fold in folds]
    gold, scores = vstack([labels for _, labels in held_out], "csr"), dict[float, float]()
    while grid:
        strength = grid.pop(0)
        probes = [problem.solve(strength) for problem in problems]
        predicted = [probe(vectors) for probe, (vectors, _) in zip(probes, held_out, strict=True)]
        score = float(f1_macro(gold, vstack(predicted, "csr")))
        scores[strength] = score
        if strength == max(scores, key=lambda tried: (scores[tried], -abs(np.log(tried / USUAL)))):
            best = probes, strength
        if grid or len(strengths) == 1:
            continue
        if best[1] == max(scores) < STRONGEST:
            grid.append(10 * best[1])
        elif best[1] == min(scores) > WEAKEST and scores[best[1]] > min(scores.values()):
            grid.append(best[1] / 10)
    return best


def _problem(vectors: Any, labels: csr_array) -> "_Problem":
    is_huge = issparse(vectors) and vectors.shape[1] * np.count_nonzero(labels.sum(axis=0)) > MAX_WEIGHTS
    kind = _SparseProblem if is_huge else _SeveralProblem if _has_several(labels) else _DenseProblem
    return kind(vectors, labels)


def _has_several(labels: csr_array) -> bool:
    return bool(labels.sum(axis=1).max() > 1)


class _Problem(ABC):
    """One training set, solved at one strength after another. Each solution starts the next."""

    def __init__(self, labels: csr_array) -> None:
        self.count, sizes = labels.shape[0], labels.sum(axis=0)
        self.several = _has_several(labels)
        self.classes = np.flatnonzero((sizes > 0) & ((sizes < self.count) | (not self.several)))
        self.fixed_bias = np.where(sizes > 0, np.inf, -np.inf).astype(np.float32)
        self.targets = labels[:, self.classes].astype(np.float32)

    @abstractmethod
    def solve(self, strength: float) -> Probe: ...

    def probe(self, weight: np.ndarray | csr_array, fitted_bias: np.ndarray, converged: bool) -> Probe:
        """Add the classes that were not fitted. A sparse `weight` already has their columns."""
        if not issparse(weight):
            fitted, weight = weight, np.zeros((weight.shape[0], len(self.fixed_bias)), np.float32)
            weight[:, self.classes] = fitted
        bias = self.fixed_bias.copy()
        bias[self.classes] = fitted_bias
        return Probe(weight, bias, self.several, converged)


class _SeveralProblem(_Problem):
    """Rows have several labels, so each class is a problem of its own."""

    def __init__(self, vectors: Any, labels: csr_array) -> None:
        super().__init__(labels)
        rows, self.change = standardise(vectors, MAX_ROTATED_WIDTH)
        self.classifiers = OneVsRest(rows, self.targets)

    def solve(self, strength: float) -> Probe:
        weight, bias, converged = self.classifiers.solve(1 / (strength * self.count))
        return self.probe(*self.change.undone(weight, bias), converged)


class _JointProblem(_Problem):
    """The weights of all classes are searched for together."""

    # The weights and then the biases, and the mean square of the feature that each one multiplies.
    solution: np.ndarray
    moments: np.ndarray

    @abstractmethod
    def loss(self, solution: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the mean loss of the rows, without the penalty, and its gradient."""

    @abstractmethod
    def fitted(self) -> tuple[np.ndarray | csr_array, np.ndarray]:
        """Return the weights and the biases, for the vectors as given."""

    def solve(self, strength: float) -> Probe:
        penalty, weights = 1 / (strength * self.count), slice(len(self.moments))
        # scikit-learn gives two classes one row of weights. Two rows reach the same fit at twice the penalty.
        penalty *= 2 if len(self.classes) == 2 and not self.several else 1
        # Each weight is searched for on the scale of its own curvature, which saves most of the steps.
        curvature = 0.5 / max(2, len(self.classes))
        scale = np.full((len(self.solution), 1), curvature**-0.5, np.float32)
        scale[weights, 0] = (curvature * self.moments + penalty) ** -0.5

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            solution = point * scale
            value, gradient = self.loss(solution)
            gradient[weights] += np.float32(penalty) * solution[weights]
            value += penalty / 2 * float(np.vdot(solution[weights], solution[weights]))
            return value, np.multiply(gradient, scale, out=gradient)

        found, converged = minimise(objective, self.solution / scale, TOLERANCE)
        self.solution = found * scale
        return self.probe(*self.fitted(), converged)

    def errors(self, logits: np.ndarray, hits: tuple[np.ndarray, ...]) -> tuple[float, np.ndarray]:
        """Return a block's share of the mean loss, and its gradient by `logits`, which are overwritten."""
        if self.several:
            total = np.logaddexp(0, logits).sum(dtype=float) - logits[hits].sum(dtype=float)
            errors = expit(logits, out=logits)
        else:
            logits -= logits.max(axis=1, keepdims=True)
            total = -logits[hits].sum(dtype=float)
            # Far lower values are denormal numbers, and slow.
            errors = np.exp(np.maximum(logits, -50, out=logits), out=logits)
            sums = errors.sum(axis=1, keepdims=True)
            total += np.log(sums).sum(dtype=float)
            errors /= sums
        errors[hits] -= 1
        errors /= self.count
        return total / self.count, errors


class _DenseProblem(_JointProblem):
    """Every class has a weight for every feature."""

    def __init__(self, vectors: Any, labels: csr_array) -> None:
        super().__init__(labels)
        rows, self.change = standardise(vectors, MAX_ROTATED_WIDTH)
        self.moments = self.change.moments
        self.blocks = [
            (rows[b], self.targets[b].tocoo().coords) for b in _blocks(self.count, len(self.classes))
        ]
        self.solution = np.zeros((vectors.shape[1] + 1, len(self.classes)), np.float32)

    def loss(self, solution: np.ndarray) -> tuple[float, np.ndarray]:
        total, gradient = 0.0, np.zeros_like(solution)
        for rows, hits in self.blocks:
            logits = rows @ solution[:-1]
            logits += solution[-1]
            share, errors = self.errors(logits, hits)
            total += share
            gradient[:-1] += rows.T @ errors
            gradient[-1] += errors.sum(axis=0)
        return total, gradient

    def fitted(self) -> tuple[np.ndarray, np.ndarray]:
        return self.change.undone(self.solution[:-1], self.solution[-1])


class _SparseProblem(_JointProblem):
    """A class has weights only for the features of its own rows, so there are no more than the rows hold."""

    def __init__(self, vectors: Any, labels: csr_array) -> None:
        super().__init__(labels)
        rows, self.change = standardise(csr_array(vectors), MAX_ROTATED_WIDTH)
        self.pattern = csr_array(abs(rows).T @ self.targets)
        self.pattern.data = np.arange(self.pattern.nnz)
        self.moments = self.change.moments.repeat(np.diff(self.pattern.indptr))
        self.blocks = []
        for block in _blocks(self.count, 4 * len(self.classes)):
            used = np.unique(rows[block].indices)
            self.blocks.append((used, rows[block][:, used], self.targets[block].tocoo().coords))
        self.solution = np.zeros((self.pattern.nnz + len(self.classes), 1), np.float32)

    def loss(self, solution: np.ndarray) -> tuple[float, np.ndarray]:
        total, gradient, biases = 0.0, np.zeros_like(solution), slice(self.pattern.nnz, None)
        for used, rows, hits in self.blocks:
            own = self.pattern[used]
            weight = csr_array((solution[own.data, 0], own.indices, own.indptr), own.shape)
            logits = (rows @ weight).toarray()
            logits += solution[biases, 0]
            share, errors = self.errors(logits, hits)
            total += share
            gradient[own.data, 0] += (rows.T @ errors)[own.tocoo().coords]
            gradient[biases, 0] += errors.sum(axis=0)
        return total, gradient

    def fitted(self) -> tuple[csr_array, np.ndarray]:
        values, bias = np.split(self.solution[:, 0], [self.pattern.nnz])
        values = values / np.float32(self.change.spread)
        cells = (values, self.classes[self.pattern.indices], self.pattern.indptr)
        return csr_array(cells, (self.pattern.shape[0], len(self.fixed_bias))), bias


def _blocks(rows: int, classes: int) -> list[slice]:
    step = max(1, BLOCK_CELLS // max(1, classes))
    return [slice(start, start + step) for start in range(0, rows, step)]
