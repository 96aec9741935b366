"""With few labels, the classes' names become examples and the unlabelled rows teach too.

The classifier labels those rows, their labels are smoothed over their neighbours, and it is fitted again.
"""

import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from reprlab.data.corpus import NO_CLASS
from reprlab.metrics.neighbours import nearest
from reprlab.metrics.products import stacked
from reprlab.metrics.reduction import principal_axes
from reprlab.metrics.retrieval import unit_rows
from reprlab.routing.linear import Examples, LinearClassifier, fit_classifier

# Labels are few while the middle class has fewer rows than this. The strength is then fixed, since
# choosing it would take more labels.
FEW_ROWS, STRENGTH = 25, 20.0
MOST_POOL, POOL_PER_CLASS, WIDTH, ROUNDS = 15_000, 60, 256, 4
FEWEST_NEIGHBOURS, NEIGHBOURS = 4, 10
# With several labels: the share of each class's expected rows that is guessed, and the strength of that fit.
GUESSED_SHARE, GUESSING_STRENGTH = 0.7, 3.0
# How far the classes' estimated sizes are drawn towards equal. Names alone make a few classes take too much.
CLASS_BALANCING, CLASS_BALANCING_WITHOUT_LABELS = 0.15, 0.35


def are_few(labels: csr_array) -> bool:
    """Return whether the median class has fewer than FEW_ROWS labelled rows."""
    return bool(np.median(labels.sum(axis=0)) < FEW_ROWS)


def name_examples(classes: Sequence[str], described: Mapping[str, str]) -> list[tuple[str, int]]:
    """Return texts that stand for classes, with each one's class. A code such as `b2` stands for nothing."""
    examples = []
    for place, name in enumerate(classes):
        words = " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[_./-]", " ", name).lower().split())
        if words != NO_CLASS and (re.search(r"[^\W\d]{3}", words) or not words.isascii()):
            examples.append((words, place))
        if described.get(name):
            examples.append((described[name], place))
    return examples


class UnlabelledPool:
    """Unlabelled dense `vectors` of that many `classes`, with each one's neighbours."""

    def __init__(self, vectors: np.ndarray, classes: int) -> None:
        # The rows of `vectors` that it holds.
        self.kept = np.sort(np.random.default_rng(0).permutation(len(vectors))[:MOST_POOL])
        vectors = vectors[self.kept]
        self.centre = vectors.mean(axis=0)
        axes = principal_axes(vectors - self.centre, WIDTH, 0)[1]
        spread = np.sqrt(np.square((vectors - self.centre) @ axes).sum(axis=1).mean())
        self.axes = axes / np.float32(spread or 1)
        self.rows = (vectors - self.centre) @ self.axes
        unit, count = np.asarray(unit_rows(self.rows)), len(vectors)
        # Where a class has few rows, more neighbours would reach into other classes.
        self.neighbours = min(max(count // (3 * classes), FEWEST_NEIGHBOURS), NEIGHBOURS)
        near = nearest(unit, unit, self.neighbours, np.arange(count)).ravel()
        links = csr_array(
            (np.ones(len(near), np.float32), near, np.arange(count + 1) * self.neighbours), (count, count)
        )
        self.graph = csr_array((links + links.T) / (links + links.T).sum(axis=1)[:, None])
        self.smooth = np.asarray(unit_rows(unit + self.graph @ unit_rows(unit + self.graph @ unit)))

    def guesses(
        self, vectors: np.ndarray, labels: np.ndarray, balancing: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return a pseudo-label and its confidence for each row, learned from `vectors` with `labels`."""
        unit = np.asarray(unit_rows((vectors - self.centre) @ self.axes))
        known = unit_rows(
            unit + self.smooth[nearest(unit, np.asarray(unit_rows(self.rows)), self.neighbours)].mean(axis=1)
        )
        regression, examples = _regression(), (known, labels, np.ones(len(labels)))
        for _ in range(ROUNDS):
            probabilities = unsmoothed = softmax(
                2 * _logits(_fitted(regression, *examples), self.smooth), axis=1
            )
            for _ in range(2):
                probabilities = (unsmoothed + self.graph @ probabilities) / 2
            sizes = probabilities.mean(axis=0) ** (1 - balancing)
            for _ in range(10):
                probabilities *= sizes / probabilities.mean(axis=0).clip(1e-12)
                probabilities /= probabilities.sum(axis=1, keepdims=True)
            guessed = regression.classes_[probabilities.argmax(axis=1)], probabilities.max(axis=1)
            examples = _with_guesses(known, labels, self.smooth, *guessed)
        return guessed

    def teach(
        self, vectors: np.ndarray, labels: np.ndarray, classes: int, balancing: float
    ) -> LinearClassifier:
        """Return a classifier of that many `classes`, fitted to the examples and to its `guesses`."""
        examples = _with_guesses(
            (vectors - self.centre) @ self.axes, labels, self.rows, *self.guesses(vectors, labels, balancing)
        )
        fitted = _fitted(_regression(), *examples)
        offsets = _logits(fitted, np.zeros((1, self.axes.shape[1]), np.float32))[0]
        weight = np.zeros((len(self.centre), classes), np.float32)
        bias = np.full(classes, -np.inf, np.float32)
        weight[:, fitted.classes_] = _logits(fitted, self.axes) - offsets
        bias[fitted.classes_] = offsets - self.centre @ weight[:, fitted.classes_]
        return LinearClassifier(weight, bias, several=False)

    def teach_several(self, vectors: np.ndarray, labels: csr_array) -> LinearClassifier:
        """Return the mean of a classifier of these examples, and of one that also learns its guesses.

        Each class is guessed for its likeliest rows, as many as its share of the examples leads one to
        expect. So a rare class gets rows too, though it is never likelier than not.
        """
        teacher = fit_classifier((vectors, labels), [STRENGTH])[0]
        rows = self.rows @ np.linalg.pinv(self.axes) + self.centre
        ranks = (-teacher.logits(rows)).argsort(axis=0, kind="stable").argsort(axis=0)
        guessed = ranks < GUESSED_SHARE * len(rows) * labels.sum(axis=0) / len(vectors)
        guesses = rows[guessed.any(axis=1)], csr_array(guessed[guessed.any(axis=1)], dtype=np.float32)
        examples = together(together((vectors, labels), (vectors, labels)), guesses)
        student = fit_classifier(examples, [GUESSING_STRENGTH])[0]
        return LinearClassifier(
            (teacher.weight + student.weight) / 2, (teacher.bias + student.bias) / 2, True
        )


def fit_few(examples: Examples, names: Examples | None, pool: UnlabelledPool | None) -> LinearClassifier:
    """Fit a classifier to labelled `examples` and the classes' `names`, and then to a `pool` as well."""
    vectors, labels = together(examples, names)
    if pool is None or len(np.unique(labels.indices)) < 2:
        return fit_classifier((vectors, labels), [STRENGTH])[0]
    if labels.sum(axis=1).max() > 1:
        return pool.teach_several(vectors, labels)
    balancing = CLASS_BALANCING if examples[1].nnz else CLASS_BALANCING_WITHOUT_LABELS
    return pool.teach(vectors, labels.indices, labels.shape[1], balancing)


def together(examples: Examples, extra: Examples | None) -> Examples:
    """Return `examples` followed by the `extra` ones, if there are any."""
    if extra is None:
        return examples
    return stacked([examples[0], extra[0]]), stacked([examples[1], extra[1]])


def _with_guesses(
    known: Any, labels: np.ndarray, rows: np.ndarray, guessed: np.ndarray, confidence: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the vectors, labels and weights of the `known` rows and of a sample of the guessed ones.

    All guesses together weigh as much as the labels do, or as five a class if those are fewer.
    """
    classes = len(np.unique(labels))
    used = np.random.default_rng(0).permutation(len(rows))[: POOL_PER_CLASS * max(classes, 50)]
    total_weight = min(max(len(labels), 5 * classes), len(used))
    weights = confidence[used] ** 2 / np.square(confidence[used]).sum() * total_weight
    return (
        np.vstack([known, rows[used]]),
        np.append(labels, guessed[used]),
        np.append(np.ones(len(labels)), weights),
    )


def _regression() -> Any:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(C=STRENGTH, max_iter=20, warm_start=True)


def _fitted(regression: Any, rows: Any, labels: np.ndarray, weights: np.ndarray) -> Any:
    with warnings.catch_warnings(action="ignore"):  # a few steps are enough for a guess
        return regression.fit(rows, labels, weights)


def _logits(regression: Any, rows: np.ndarray) -> np.ndarray:
    scores = regression.decision_function(rows).astype(np.float32)
    return scores if scores.ndim == 2 else np.column_stack([-scores, scores]) / np.float32(2)
