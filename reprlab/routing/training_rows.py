"""All that one label column's classifier can learn from: labelled rows, class names and unlabelled rows."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from scipy.sparse import issparse

from reprlab.data.corpus import Split
from reprlab.errors import InputError
from reprlab.metrics.labels import indicator
from reprlab.models.base import Model
from reprlab.models.capabilities import EncodesNewText, JoinsViews, Span
from reprlab.routing import few_labels
from reprlab.routing.linear import Examples, LinearClassifier, fit_classifier, fit_folds
from reprlab.routing.tasks import LabelTask

FEWEST_POOL = 100


class TrainingRows:
    """The rows of a `split` with their `vectors` from a `parent`, for one `task`.

    Only the first `train_size` rows decide whether labels are few, and serve as unlabelled text. With a
    `view`, only that part of the vectors is read.
    """

    def __init__(
        self,
        parent: Model,
        task: LabelTask,
        split: Split,
        vectors: Any,
        train_size: int,
        view: Span | None = None,
    ) -> None:
        self.parent, self.task, self.view = (
            parent,
            task,
            view or Span("", 0, vectors.shape[1], issparse(vectors)),
        )
        self.vectors, self.width = self.view.of(vectors), vectors.shape[1]
        labels = split.labels(task.column)
        # Classes that only held-out rows have come last.
        self.classes = task.classes + sorted(set(chain(*labels)) - set(task.classes))
        self.labels, has_label = indicator(labels, self.classes), np.array(list(map(bool, labels)), bool)
        self.labelled, self.unlabelled = np.flatnonzero(has_label), np.flatnonzero(~has_label[:train_size])
        self.described = split.classes if task.column == split.label_columns[0] else {}
        self.are_few = few_labels.are_few(self.labels[:train_size][:, : len(task.classes)])

    def at(self, rows: np.ndarray) -> Examples:
        """Return the vectors and the labels of these `rows`."""
        return self.vectors[rows], self.labels[rows]

    @cached_property
    def names(self) -> Examples | None:
        """Return the classes' names and descriptions as examples, if the parent can read any."""
        if not isinstance(self.parent, EncodesNewText) or self.parent.schema.kind != "text":
            return None
        examples = few_labels.name_examples(self.task.classes, self.described)
        if not (examples := [(text, place) for text, place in examples if self.parent.knows_a_word_of(text)]):
            return None
        vectors = self.view.of(self.parent.encode_known([text for text, _ in examples]))
        return vectors, indicator([[self.classes[place]] for _, place in examples], self.classes)

    @cached_property
    def pool(self) -> few_labels.UnlabelledPool | None:
        """Return the unlabelled rows for self-training, or None if it does not apply."""
        is_usable = self.are_few and not issparse(self.vectors) and len(self.unlabelled) >= FEWEST_POOL
        return (
            few_labels.UnlabelledPool(self.vectors[self.unlabelled], len(self.task.classes))
            if is_usable
            else None
        )

    def fit(
        self, rows: np.ndarray, strengths: Sequence[float], held_out: np.ndarray | None = None
    ) -> tuple[LinearClassifier, float]:
        """Return the classifier of these labelled `rows`, and its strength, which `held_out` rows choose."""
        if not len(rows) and self.names is None:
            raise InputError(
                f"No row has a {self.task.column}, and {self.parent.name} knows no class's name."
            )
        if self.view.classes:
            return self._reading_logits(), strengths[0]
        if self.pool or not len(rows):
            return few_labels.fit_few(self.at(rows), self.names, self.pool), few_labels.STRENGTH
        if held_out is not None and len(held_out):
            return fit_classifier(self._with_names(rows), strengths, self.at(held_out))
        return fit_classifier(
            self._with_names(rows),
            [few_labels.STRENGTH] if self.are_few and len(strengths) > 1 else strengths,
        )

    def fit_folds(
        self, folds: list[tuple[np.ndarray, np.ndarray]], strengths: Sequence[float]
    ) -> tuple[list[LinearClassifier], float]:
        """Return a classifier for the first rows of each of `folds`, at the strength that suits the rest."""
        if self.pool or self.view.classes:
            return [self.fit(seen, strengths)[0] for seen, _ in folds], few_labels.STRENGTH
        return fit_folds(
            [self._with_names(seen) for seen, _ in folds], strengths, [self.at(asked) for _, asked in folds]
        )

    def _with_names(self, rows: np.ndarray) -> Examples:
        # Where a row has several labels, some classes are nearly always rare.
        needs_names = self.are_few or self.described or self.task.several
        return few_labels.together(self.at(rows), self.names if needs_names else None)

    def _reading_logits(self) -> LinearClassifier:
        """Return the classifier of a view that is logits already. It says nothing of other label columns."""
        is_same = np.equal.outer(np.array(self.view.classes, object), np.array(self.classes, object))
        weight = (is_same & (self.view.column == self.task.column)).astype(np.float32)
        return LinearClassifier(weight, np.zeros(len(self.classes), np.float32), self.task.several)


def rows_by_view(
    parent: Model, task: LabelTask, split: Split, vectors: Any, train_size: int
) -> list[TrainingRows]:
    """Return `TrainingRows` for each view of the `parent`'s vectors."""
    views: Sequence[Span | None] = parent.spans if isinstance(parent, JoinsViews) else ()
    return [TrainingRows(parent, task, split, vectors, train_size, view) for view in views or [None]]
