"""Retrieval, classification and clustering: the measures that need labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from reprlab.evaluation.assessment import Assessment
from reprlab.metrics import classification, clustering, retrieval
from reprlab.metrics.labels import indicator
from reprlab.models.capabilities import Prediction


@dataclass(frozen=True)
class Task:
    """One label column. Per split: the rows that have a label, and their labels."""

    column: str
    # Ends the metrics' names for every column but the first.
    suffix: str
    classes: list[str]
    rows: dict[str, np.ndarray]
    gold: dict[str, csr_array]

    @property
    def held_out(self) -> list[str]:
        return [split for split in self.rows if split != "train"]


def tasks(assessment: Assessment, measure: str) -> Iterator[Task]:
    columns = assessment.corpus.train.label_columns
    if not columns:
        assessment.skipped[measure] = "the corpus has no labels"
    for place, column in enumerate(columns):
        labels = {name: split.labels(column) for name, split in assessment.splits.items()}
        known = sorted(set(chain.from_iterable(labels["train"])))
        if len(known) < 2:
            assessment.skipped[f"{measure} on {column}"] = "the training rows have fewer than two classes"
            continue
        # Classes that training lacks come last, so that nothing in a held-out split can move the others.
        classes = known + sorted(
            {label for rows in labels.values() for row in rows for label in row} - set(known)
        )
        rows = {name: np.flatnonzero([bool(row) for row in found]) for name, found in labels.items()}
        for name in assessment.held_out:
            if not len(rows[name]):
                assessment.skipped[f"{name} {measure} on {column}"] = "no row has a label"
        rows = {name: chosen for name, chosen in rows.items() if len(chosen)}
        gold = {name: indicator([row for row in labels[name] if row], classes) for name in rows}
        yield Task(column, f"_{column}" if place else "", classes, rows, gold)


def measure_retrieval(assessment: Assessment) -> None:
    fractions = (*retrieval.FRACTIONS, assessment.protocol.retrieval_fraction)
    for task in tasks(assessment, "retrieval"):
        index = assessment.vectors("train")[task.rows["train"]]
        for split in task.held_out:
            queries = assessment.vectors(split)[task.rows[split]]
            scores = retrieval.precision(queries, task.gold[split], index, task.gold["train"], fractions)
            *curve, headline = scores.mean(axis=0).tolist()
            assessment.metrics[split][f"ir_precision{task.suffix}"] = headline
            assessment.keep_scores(split, f"ir_precision{task.suffix}", task.rows[split], scores[:, -1])
            if not task.suffix:
                points = zip(retrieval.FRACTIONS, curve, strict=True)
                assessment.curve += [{"split": split, "fraction": x, "precision": y} for x, y in points]


def measure_classification(assessment: Assessment) -> None:
    for task in tasks(assessment, "classification"):
        for split, classes, predicted in _predictions(assessment, task):
            gold, rows = task.gold[split].copy(), task.rows[split]
            gold.resize(predicted.shape)
            right = classification.accuracy_per_example(gold, predicted)
            assessment.metrics[split][f"accuracy{task.suffix}"] = float(right.mean())
            assessment.metrics[split][f"f1_macro{task.suffix}"] = float(
                classification.f1_macro(gold, predicted)
            )
            assessment.keep_scores(split, f"accuracy{task.suffix}", rows, right)
            for name, matrix in (("labels", gold), ("predicted", predicted)):
                column: list[list[str] | None] = [None] * len(assessment.splits[split])
                for row, places in zip(rows, np.split(matrix.indices, matrix.indptr[1:-1]), strict=True):
                    column[row] = [classes[place] for place in places]
                assessment.per_example[split][f"{name}{task.suffix}"] = column


def measure_clustering(assessment: Assessment) -> None:
    """A cluster per training class, fitted on training vectors. Rows with one label are scored."""
    for task in tasks(assessment, "clustering"):
        count = len(np.unique(task.gold["train"].indices))
        assign = clustering.fit_clusters(assessment.vectors("train"), count, assessment.protocol.seed)
        for split in task.held_out:
            single = np.flatnonzero(task.gold[split].sum(axis=1) == 1)
            if not len(single):
                assessment.skipped[f"{split} clustering on {task.column}"] = "every row has several labels"
                continue
            rows, classes = task.rows[split][single], task.gold[split][single].indices
            clusters = assign(assessment.vectors(split)[rows])
            assessment.keep_scores(split, f"cluster{task.suffix}", rows, clusters)
            assessment.keep_scores(split, f"class{task.suffix}", rows, classes)
            for name, score in (("nmi", clustering.nmi), ("purity", clustering.purity)):
                assessment.metrics[split][name + task.suffix] = float(score(clusters, classes))


def _predictions(assessment: Assessment, task: Task) -> Iterator[tuple[str, list[str], csr_array]]:
    """From the model's own head if it has one, and otherwise from a probe on its frozen vectors."""
    model = assessment.model
    if isinstance(model, Prediction):
        for split in task.held_out:
            predicted = model.predictions(model.view_split(assessment.splits[split]))
            if task.column not in predicted:
                assessment.skipped[f"classification on {task.column}"] = "the model has no head for it"
                return
            # The model may know classes that these rows lack, and predicting one is a mistake.
            labels = [predicted[task.column][row] for row in task.rows[split]]
            classes = task.classes + sorted(set(chain.from_iterable(labels)) - set(task.classes))
            yield split, classes, indicator(labels, classes)
        return
    vectors = {split: assessment.vectors(split)[rows] for split, rows in task.rows.items()}
    held_out = (vectors["validation"], task.gold["validation"]) if "validation" in vectors else None
    strengths = assessment.protocol.probe_strengths
    predict, strength = classification.fit_probe(vectors["train"], task.gold["train"], strengths, held_out)
    assessment.details[f"probe_strength{task.suffix}"] = strength
    for split in task.held_out:
        yield split, task.classes, predict(vectors[split])
