"""The results of one model on one corpus, as the tasks fill them in."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from reprlab.data.corpus import GROUP, Corpus, Split
from reprlab.evaluation.settings import EvaluationSettings
from reprlab.models.base import Model

# Among the per-document scores, the table of cross-validation, and the column that marks a held-out row with
# a copy in an earlier split.
FOLDS, REPEATS = "folds", "repeats"
# These begin the name of a metric that is cross-validated, and of one on the rows that repeat nothing.
CROSS_VALIDATED, NOVEL = "cv_", "novel_"


def sampled_splits(corpus: Corpus, protocol: EvaluationSettings, held_out: Iterable[str]) -> dict[str, Split]:
    """Return the training split and the `held_out` ones as a `protocol` scores them."""
    limits = {"train": protocol.max_train} | dict.fromkeys(held_out, protocol.max_held_out)
    return {name: corpus.splits[name].sample(limit, protocol.seed) for name, limit in limits.items()}


class Assessment:
    """What a task reads and writes.

    Args:
        model: The trained model.
        corpus: The corpus to score it on.
        protocol: The evaluation's settings.
        splits: The names of the held-out splits to score.
    """

    def __init__(
        self, model: Model, corpus: Corpus, protocol: EvaluationSettings, splits: tuple[str, ...]
    ) -> None:
        self.model, self.corpus, self.protocol = model, corpus, protocol
        self.metrics: dict[str, dict[str, float]] = {name: {} for name in splits}
        # Per split and score, a value for each row of `self.splits[split]`, or NaN or None where it has none.
        self.per_example: dict[str, dict[str, Any]] = {name: self._identities(name) for name in self.held_out}
        self.details: dict[str, Any] = {}
        # Arrays to draw; see `pictures`.
        self.pictures: dict[str, np.ndarray] = {}
        self.curve: list[dict[str, Any]] = []
        self.skipped = {name: "the split is empty" for name in splits if not len(corpus.splits[name])}
        # What one task leaves for a later one, such as a fitted probe.
        self.shared: dict[str, Any] = {}
        self._vectors: dict[str, Any] = {}

    @cached_property
    def splits(self) -> dict[str, Split]:
        """Return the training split and the held-out ones to score, each within its limit."""
        return sampled_splits(self.corpus, self.protocol, self.metrics)

    @property
    def held_out(self) -> dict[str, Split]:
        """Return the held-out splits that are scored, without any that is empty."""
        return {name: split for name, split in self.splits.items() if name != "train" and len(split)}

    def vectors(self, split: str) -> Any:
        """Return the model's document vectors for a split, dense or sparse. They are computed once."""
        if split not in self._vectors:
            self._vectors[split] = self.model.encode_split(self.splits[split])
        return self._vectors[split]

    def warn(self, sentence: str) -> None:
        """Note something that a reader of these results should know. It is printed, and in the report."""
        self.details.setdefault("warnings", []).append(sentence)

    def keep_scores(self, split: str, name: str, rows: np.ndarray, values: Any) -> None:
        """Store `values` for these `rows` of a split as the column `name`, from which intervals are drawn.

        The values are an array of numbers, or a list of lists of labels.
        """
        size = len(self.per_example[split]["id"])
        if isinstance(values, np.ndarray):
            column: Any = np.full(size, np.nan)
            column[rows] = values
        else:
            column = list(map(dict(zip(rows.tolist(), values, strict=True)).get, range(size)))
        self.per_example[split][name] = column

    def keep_metric(self, split: str, metric: str, value: Any) -> None:
        """Store a metric of a split. One of `FOLDS` stands among those of validation, under a prefix."""
        split, metric = ("validation", CROSS_VALIDATED + metric) if split == FOLDS else (split, metric)
        self.metrics[split][metric] = float(value)

    def keep_mean(self, split: str, metric: str, values: np.ndarray, rows: np.ndarray | None = None) -> None:
        """Store a score for each of `rows` (by default, all of the split's), and their mean as `metric`."""
        self.keep_scores(split, metric, np.arange(len(values)) if rows is None else rows, values)
        self.keep_metric(split, metric, values.mean())

    def _identities(self, name: str) -> dict[str, Any]:
        split, whole = self.splits[name], self.corpus.splits[name]
        rows = whole.sampled_rows(self.protocol.max_held_out, self.protocol.seed)
        return {"id": split.ids, GROUP: split.groups, REPEATS: self.corpus.repeats(name)[rows]}
