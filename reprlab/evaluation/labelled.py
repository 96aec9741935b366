"""The label columns of a corpus, ready for the tasks that need labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from reprlab.data.splits import looks_like_ids
from reprlab.evaluation.assessment import Assessment
from reprlab.metrics.labels import indicator


@dataclass(frozen=True)
class LabelColumn:
    """One label column. Per split: the rows that have a label, and their labels."""

    column: str
    # Ends the metrics' names for every column but the first.
    suffix: str
    classes: list[str]
    rows: dict[str, np.ndarray]
    gold: dict[str, csr_array]

    @property
    def held_out(self) -> list[str]:
        """Return the names of the held-out splits that have a labelled row."""
        return [split for split in self.rows if split != "train"]


def label_columns(assessment: Assessment, measure: str) -> Iterator[LabelColumn]:
    """Yield the columns that can be scored, and note under the task's name, `measure`, why others cannot."""
    columns = assessment.corpus.train.label_columns
    if not columns:
        assessment.skipped[measure] = "the corpus has no labels"
    for place, column in enumerate(columns):
        labels = {name: split.labels(column) for name, split in assessment.splits.items()}
        known = sorted(set(chain.from_iterable(labels["train"])))
        if len(known) < 2:
            assessment.skipped[f"{measure} on {column}"] = "the training rows have fewer than two classes"
            continue
        if looks_like_ids(labels["train"]):
            assessment.skipped[f"{measure} on {column}"] = "nearly every row has its own label, as with ids"
            continue
        # Classes that training lacks come last, so that nothing in a held-out split can move the others.
        classes = known + sorted(
            {label for rows in labels.values() for row in rows for label in row} - set(known)
        )
        rows = {name: np.flatnonzero([bool(row) for row in by_row]) for name, by_row in labels.items()}
        for name in assessment.held_out:
            if not len(rows[name]):
                assessment.skipped[f"{name} {measure} on {column}"] = "no row has a label"
        rows = {name: chosen for name, chosen in rows.items() if len(chosen)}
        gold = {name: indicator([row for row in labels[name] if row], classes) for name in rows}
        yield LabelColumn(column, f"_{column}" if place else "", classes, rows, gold)
