"""Join the classifiers of several views, by weights that are fitted to their out-of-fold logits.

The joined logits are a weighted sum, so the result is one linear classifier again (Wolpert 1992).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse, vstack
from scipy.special import expit, log_softmax

from reprlab.metrics.calibration import UNSEEN, chosen_classes
from reprlab.routing.few_labels import STRENGTH
from reprlab.routing.linear import USUAL, LinearClassifier
from reprlab.routing.tasks import LabelTask

# The weights are drawn towards their mean, as by a normal prior of this deviation. Few clean rows would
# otherwise silence a view that helps on rougher text.
PRIOR_DEVIATION = 0.5


@dataclass(frozen=True)
class Stack:
    """A weight for each view, and what is added to each class's logit."""

    weights: np.ndarray
    offsets: np.ndarray | float = 0.0

    @classmethod
    def fit(cls, logits: Sequence[np.ndarray], gold: np.ndarray, several: bool) -> "Stack":
        """Return the stack that makes the `gold` classes likeliest, from each view's held-out `logits`."""
        from scipy.optimize import minimize

        count, views = len(logits), np.stack(logits)
        if count == 1 or not len(gold):
            return cls(np.ones(1)) if count == 1 else cls(np.eye(count)[0])
        is_seen = views.min(axis=0) > UNSEEN
        rows = several | (gold & is_seen).any(axis=1)
        views, gold, is_seen = views[:, rows], gold[rows], is_seen[rows]
        # Every view's logits hold the odds of the class, which a sum of them would count many times.
        odds = np.log((gold.sum(axis=0) + 1) / ((~gold).sum(axis=0) + 1))
        extras = np.array([odds, np.ones_like(odds)], np.float32) * several

        def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
            joined = np.where(is_seen, cls(point[:count], point[count:] @ extras).logits(views), UNSEEN)
            losses, probabilities = _losses(joined, gold, several)
            errors, spread = (probabilities - gold) * is_seen, point[:count] - point[:count].mean()
            slopes = np.tensordot(views, errors, 2) + spread / PRIOR_DEVIATION**2
            value = losses.sum(dtype=float) + spread @ spread / 2 / PRIOR_DEVIATION**2
            return value, np.append(slopes, extras @ errors.sum(axis=0))

        start, bounds = np.append(np.full(count, 1 / count), [0, 0]), [(0, None)] * count + [(None, None)] * 2
        point = minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-6}).x
        return cls(point[:count], point[count:] @ extras)

    def logits(self, views: Any) -> np.ndarray:
        """Return the joined logits, from those of each of the `views`."""
        views = np.asarray(views)
        joined = np.tensordot(self.weights.astype(np.float32), views, 1) + np.float32(self.offsets)
        return np.where(views.min(axis=0) > UNSEEN, joined.clip(UNSEEN + 1), np.float32(UNSEEN))

    def classifier(self, views: Sequence[LinearClassifier]) -> LinearClassifier:
        """Return the classifier of the views' vectors side by side."""
        if len(views) == 1:
            return views[0]
        blocks: Any = [view.weight * np.float32(w) for view, w in zip(views, self.weights, strict=True)]
        weight = (
            vstack(list(map(csr_array, blocks)), "csr") if any(map(issparse, blocks)) else np.vstack(blocks)
        )
        biases = np.array([view.bias for view in views])
        bias = np.where(np.isfinite(biases), biases, 0).T @ self.weights + self.offsets
        bias = np.where(np.isfinite(biases[0]), bias, biases[0]).astype(np.float32)
        return LinearClassifier(weight, bias, views[0].several, all(view.converged for view in views))


def view_strength(task: LabelTask) -> float:
    """Return the C of every view. A view's weight takes the place of a search for it."""
    return STRENGTH if task.several else USUAL


def row_losses(logits: Sequence[np.ndarray], gold: np.ndarray, several: bool) -> np.ndarray:
    """Return each row's log loss under the stack of these views, or 0 where no fit has seen its class."""
    joined = Stack.fit(logits, gold, several).logits(logits)
    return _losses(joined, gold & (joined > UNSEEN), several)[0]


def view_gains(logits: Sequence[np.ndarray], gold: np.ndarray, several: bool) -> list[tuple[float, float]]:
    """Return the accuracy that is lost without each view, and its standard error."""

    def is_right(views: Sequence[np.ndarray]) -> np.ndarray:
        joined = Stack.fit(views, gold, several).logits(views)
        return (chosen_classes(joined, several) == gold).all(axis=1).astype(float)

    if len(logits) == 1 or not len(gold):
        return [(0.0, 0.0)] * len(logits)
    whole = is_right(logits)
    gaps = (whole - is_right([*logits[:place], *logits[place + 1 :]]) for place in range(len(logits)))
    return [(float(gap.mean()), float(gap.std() / len(gap) ** 0.5)) for gap in gaps]


def _losses(logits: np.ndarray, gold: np.ndarray, several: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's log loss, and its classes' probabilities."""
    if several:
        return (np.logaddexp(0, logits) - gold * logits).sum(axis=1), expit(logits)
    logarithms = log_softmax(logits, axis=1)
    return -(logarithms * gold).sum(axis=1), np.exp(logarithms)
