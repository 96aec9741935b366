"""The logistic-regression probe, and scores for predicted labels."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from reprlab.data.packed import Packed

Predictor = Callable[[Any], csr_array]


def accuracy_per_example(gold: csr_array, predicted: csr_array) -> np.ndarray:
    """1 where the whole set of labels is right."""
    return (abs(gold - predicted).sum(axis=1) == 0).astype(np.float64)


def f1_macro(gold: csr_array, predicted: csr_array, weights: np.ndarray | None = None) -> np.ndarray:
    """The mean F1 of the classes that occur or are predicted. Each row of `weights` is one resample."""
    weights = np.ones(gold.shape[0]) if weights is None else weights
    hits, attempts = weights @ (gold * predicted), weights @ (gold + predicted)
    return (2 * hits / np.maximum(attempts, 1e-12)).sum(-1) / (attempts > 0).sum(-1)


def fit_probe(
    vectors: Any, labels: csr_array, strengths: Sequence[float], held_out: tuple[Any, csr_array] | None
) -> tuple[Predictor, float]:
    """L2 logistic regression, with the C among `strengths` that has the best macro F1 on `held_out`.

    The vectors are first centred, unless sparse, and scaled to a mean square norm of 1, so that one grid of
    C suits every model. The search goes from small C to large, and ends once the score has fallen.
    """
    centre = 0 if issparse(vectors) else vectors.mean(axis=0)
    spread = float(np.sqrt(((vectors - centre) ** 2).sum() / vectors.shape[0])) or 1.0

    def scale(rows: Any) -> Any:
        return (rows - centre) / np.float32(spread)

    grid = sorted(strengths) if held_out else [sorted(strengths)[len(strengths) // 2]]
    probe, scaled = _Probe(labels), scale(vectors)
    best: tuple[float, float, Any] | None = None
    for strength in grid:
        weights = probe.fit(scaled, strength)
        score = float(f1_macro(held_out[1], probe.predict(scale(held_out[0]), weights))) if held_out else 0.0
        if best and score < best[0]:
            break
        if not best or score > best[0]:
            best = (score, strength, weights)
    assert best
    _, chosen, chosen_weights = best
    return lambda rows: probe.predict(scale(rows), chosen_weights), chosen


class _Probe:
    """Multinomial for one label per row, and one classifier per class for several."""

    def __init__(self, labels: csr_array) -> None:
        from sklearn.linear_model import LogisticRegression

        self.labels, self.several = labels, bool(labels.sum(axis=1).max() > 1)
        self.solvers = [
            LogisticRegression(max_iter=300, warm_start=True)
            for _ in range(labels.shape[1] if self.several else 1)
        ]

    def fit(self, vectors: Any, strength: float) -> tuple[np.ndarray, np.ndarray]:
        from sklearn.exceptions import ConvergenceWarning
        from threadpoolctl import threadpool_limits

        weight = np.zeros((self.labels.shape[1], vectors.shape[1]), np.float32)
        bias = np.full(len(weight), -np.inf)
        # The products are small, and NumPy's and SciPy's thread pools would only wait for each other.
        with warnings.catch_warnings(), threadpool_limits(1):
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")
            for place, solver in enumerate(self.solvers):
                target = self.labels[:, [place]].toarray()[:, 0] if self.several else self.labels.indices
                if target.min() == target.max():
                    bias[place] = np.inf if target[0] else -np.inf
                    continue
                solver.set_params(C=strength).fit(vectors, target)
                rows = [place] if self.several else solver.classes_[-len(solver.coef_) :]
                if not self.several:
                    bias[solver.classes_[0]] = 0  # of two classes, the first is the reference
                weight[rows], bias[rows] = solver.coef_, solver.intercept_
        return weight, bias

    def predict(self, vectors: Any, weights: tuple[np.ndarray, np.ndarray]) -> csr_array:
        scores = vectors @ weights[0].T + weights[1]
        chosen = (scores > 0) & self.several
        chosen[np.arange(len(scores)), scores.argmax(axis=1)] = True
        return Packed.from_lengths(np.nonzero(chosen)[1], chosen.sum(axis=1)).to_sparse(chosen.shape[1])
