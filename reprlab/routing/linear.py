"""The one classifier of frozen vectors: L2 logistic regression, with its strength chosen on held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse, vstack

from reprlab.metrics.calibration import chosen_classes
from reprlab.metrics.classification import accuracy_per_example, f1_macro
from reprlab.routing.solvers.many_classes import ManyClasses
from reprlab.routing.solvers.multinomial import Multinomial
from reprlab.routing.solvers.one_vs_rest import OneVsRest

# Vectors, and their labels as a 0/1 matrix.
Examples = tuple[Any, csr_array]
BLOCK_CELLS = 1 << 22
# A search that ends at an edge of its grid goes on in steps of ten, within these.
WEAKEST, STRONGEST = 1e-3, 1e7
# With thousands of classes, a higher one takes many times the steps.
STRONGEST_OF_MANY = 1e5
# Of strengths that tie, the nearest to this wins. A weaker one may leave out a class of very few rows.
USUAL = 100
# A solver holds many copies of the weights. With more than this, sparse vectors get sparse weights.
MAX_WEIGHTS = 1 << 24


@dataclass(frozen=True)
class LinearClassifier:
    """A fitted classifier. Called with vectors, it returns their predicted labels as a 0/1 matrix."""

    # A row per feature and a column per class. It is sparse if it would have more than MAX_WEIGHTS cells.
    weight: np.ndarray | csr_array
    # Minus infinity for a class that training lacks.
    bias: np.ndarray
    # Whether a row may have several labels. Each class is then told from the rest on its own.
    several: bool
    converged: bool = True

    def logits(self, vectors: Any) -> np.ndarray:
        """Return a score for each row of `vectors` and each class."""
        scores = vectors @ self.weight
        return (scores.toarray() if issparse(scores) else scores) + self.bias

    def __call__(self, vectors: Any) -> csr_array:
        step = max(1, BLOCK_CELLS // len(self.bias))
        blocks = (vectors[start : start + step] for start in range(0, max(1, vectors.shape[0]), step))
        chosen = (chosen_classes(self.logits(block), self.several) for block in blocks)
        return vstack([csr_array(block, dtype=np.float32) for block in chosen], "csr")


def fit_classifier(
    examples: Examples, strengths: Sequence[float], held_out: Examples | None = None
) -> tuple[LinearClassifier, float]:
    """Fit a classifier, with the strength that scores best on held-out rows.

    Args:
        examples: A dense or sparse vector per training row, and their classes as a 0/1 matrix.
        strengths: Values of scikit-learn's C. If the best of several is at an edge, the grid grows.
        held_out: Examples to choose on. Without them, the middle strength is taken.

    Returns:
        The classifier, and its strength.
    """
    if held_out is None:
        strength = sorted(strengths)[len(strengths) // 2]
        return Problem(*examples).solve(strength), strength
    (classifier,), strength = fit_folds([examples], strengths, [held_out])
    return classifier, strength


def fit_folds(
    folds: Sequence[Examples], strengths: Sequence[float], held_out: Sequence[Examples]
) -> tuple[list[LinearClassifier], float]:
    """Fit a classifier to each of `folds`, at the one strength that scores best on all `held_out`."""
    grid, problems = sorted(strengths), [Problem(*fold) for fold in folds]
    gold, scores = vstack([labels for _, labels in held_out], "csr"), dict[float, float]()
    strongest = STRONGEST_OF_MANY if isinstance(problems[0].solver, ManyClasses) else STRONGEST
    while grid:
        strength = grid.pop(0)
        fitted = [problem.solve(strength) for problem in problems]
        predicted = [predict(vectors) for predict, (vectors, _) in zip(fitted, held_out, strict=True)]
        scores[strength] = _selection_score(gold, vstack(predicted, "csr"), problems[0].several)
        if strength == max(scores, key=lambda tried: (scores[tried], -abs(np.log(tried / USUAL)))):
            best = fitted, strength
        if grid or len(strengths) == 1:
            continue
        if best[1] == max(scores) < strongest:
            grid.append(10 * best[1])
        elif best[1] == min(scores) > WEAKEST and scores[best[1]] > min(scores.values()):
            grid.append(best[1] / 10)
    return best


def _selection_score(gold: csr_array, predicted: csr_array, several: bool) -> float:
    """Return the score that chooses a strength: macro F1, plus accuracy if rows have `several` labels.

    With `several` labels, macro F1 alone would buy a few rare tags with many wrong ones on other rows.
    """
    return float(f1_macro(gold, predicted) + several * accuracy_per_example(gold, predicted).mean())


class Problem:
    """One training set, solved at one strength after another. Each solution starts the next.

    The vectors are centred, unless sparse, and scaled to a mean square norm of 1, so that one grid of
    strengths suits every model.
    """

    def __init__(self, vectors: Any, labels: csr_array) -> None:
        count, width = vectors.shape
        self.centre = np.zeros(width, np.float32) if issparse(vectors) else vectors.mean(axis=0)
        rows = (vectors if issparse(vectors) else vectors - self.centre).astype(np.float32, copy=False)
        self.spread = np.float32(np.sqrt((rows * rows).sum() / count) or 1)
        rows, sizes = rows / self.spread, labels.sum(axis=0)
        self.several = bool(labels.sum(axis=1).max() > 1)
        # A class that no row has, or that every row has, needs no fitting.
        self.classes = np.flatnonzero((sizes > 0) & (sizes < count))
        self.fixed_bias = np.where(sizes > 0, np.inf if self.several else 0, -np.inf).astype(np.float32)
        targets = labels[:, self.classes].astype(np.float32)
        if issparse(rows) and width * len(self.classes) > MAX_WEIGHTS:
            self.solver: Any = ManyClasses(csr_array(rows), targets, self.several)
        else:
            self.solver = (OneVsRest if self.several or not len(self.classes) else Multinomial)(rows, targets)

    def solve(self, strength: float) -> LinearClassifier:
        fitted, offsets, converged = self.solver.solve(strength)
        shape = len(self.classes), len(self.fixed_bias)
        to_all_classes = csr_array((np.ones(shape[0], np.float32), (range(shape[0]), self.classes)), shape)
        weight, bias = fitted / self.spread, self.fixed_bias.copy()
        bias[self.classes] = offsets - self.centre @ weight
        return LinearClassifier(weight @ to_all_classes, bias, self.several, converged)
