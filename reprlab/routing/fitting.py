"""Fit a router on a model's vectors: first as the leaderboard scores it, and then to every label."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse, vstack

from reprlab.data.corpus import PICKED, Split
from reprlab.data.folds import choosing_folds, fold_numbers
from reprlab.metrics import calibration, promise
from reprlab.metrics.familiarity import MOST_ROWS, Familiarity, least_familiar
from reprlab.metrics.products import stacked
from reprlab.models.base import Model
from reprlab.routing.linear import LinearClassifier
from reprlab.routing.router import Calibration, ColumnRouter, OutOfFold, Router
from reprlab.routing.tasks import LabelTask, label_tasks
from reprlab.routing.training_rows import TrainingRows

# No further fold is fitted once this many rows have tested a router, since more hardly move its promise.
ENOUGH_TESTED = 5000
# With fewer tested rows, what is ordinary is judged on all rows instead.
FEWEST_TESTED = 100


def fit_to_training(
    model: Model,
    tasks: list[LabelTask],
    splits: tuple[Split, Split],
    vectors: Sequence[Any],
    strengths: Sequence[float],
) -> tuple[Router, dict[str, list[list[str]]]]:
    """Fit the router that the leaderboard scores. Validation chooses its strengths, and calibrates it.

    Args:
        model: The model that gave the vectors.
        tasks: The label columns to predict.
        splits: Training and validation.
        vectors: Those of each of the two splits.
        strengths: The values of C to choose from.

    Returns:
        The router. And for each column whose validation rows were too few to choose on, the labels that were
        predicted for the rows of its `choosing_folds`, one fold after another.
    """
    (train, validation), columns, cross_validated = splits, [], {}
    both = train.followed_by(validation)
    for task in tasks:
        training, candidates = TrainingRows(model, task, both, stacked(vectors), len(train)), strengths
        if not model.memorises and (folds := choosing_folds(train, validation, task.column)):
            fitted, strength = training.fit_folds(folds, strengths)
            pairs = zip(fitted, folds, strict=True)
            guesses = vstack([predict(training.vectors[asked]) for predict, (_, asked) in pairs]).tolil()
            cross_validated[task.column] = [[training.classes[c] for c in row] for row in guesses.rows]
            candidates = [strength]
        seen, held_out = np.split(training.labelled, [np.searchsorted(training.labelled, len(train))])
        column = _column_router(task, *training.fit(seen, candidates, held_out))
        logits = column.classifier.logits(vectors[1])
        columns.append(calibrated(column, validation, np.arange(len(validation)), logits))
    return Router(columns), cross_validated


def fit_to_every_label(
    model: Model, scored: Router, splits: Sequence[Split], vectors: Sequence[Any], strengths: Sequence[float]
) -> Router:
    """Fit the router that people use. Each labelled row also tests a fit that lacks it.

    Args:
        model: The model that gave the vectors.
        scored: The router from `fit_to_training`, whose strengths it takes.
        splits: Training, and then the held-out splits whose labels it may learn.
        vectors: Those of each split.
        strengths: The values of C for a label column that could not be scored.
    """
    chosen_strengths = {column.task.column: [column.strength] for column in scored.columns if column.strength}
    rows = reduce(Split.followed_by, filter(len, splits))
    matrix = stacked([block for block in vectors if block.shape[0]])
    distinct = np.unique(rows.groups, return_index=True)[1]
    clustered = np.sort(np.random.default_rng(0).permutation(distinct)[:MOST_ROWS])
    familiarity, as_if_new = Familiarity.fit(matrix[clustered])
    columns, out_of_fold = [], None
    for task in label_tasks(rows, "probe"):
        training = TrainingRows(model, task, rows, matrix, len(rows))
        candidates = chosen_strengths.get(task.column, strengths)
        column = _column_router(task, *training.fit(training.labelled, candidates))
        # A model that knows its training rows by heart would flatter them.
        tested, logits = _out_of_fold_logits(training, rows, len(splits[0]) * model.memorises, column)
        column = calibrated(column, rows, tested, logits)
        if out_of_fold is None:
            chosen, confidence = calibration.decide(column.probabilities(logits), task.several)
            out_of_fold = OutOfFold(tested, confidence, csr_array(chosen))
        if len(tested) < FEWEST_TESTED:
            tested, logits = clustered, column.classifier.logits(matrix[clustered])
        is_clustered = np.isin(tested, clustered)
        nearness = as_if_new[np.searchsorted(clustered, tested[is_clustered])]
        column = with_refusals(column, nearness, logits[is_clustered])
        columns.append(replace(column, labelled_rows=len(training.labelled)))
    return Router(columns, familiarity, out_of_fold)


def calibrated(column: ColumnRouter, split: Split, rows: np.ndarray, logits: np.ndarray) -> ColumnRouter:
    """Return a `column` with its temperature and tally, from the `logits` of `rows` that it has not seen."""
    task, labels, marks = column.task, split.labels(column.task.column), split.corrected
    # People look at the answers that were wrong, so those rows say nothing of how often that happens.
    used = np.flatnonzero([bool(labels[row]) and marks[row] != PICKED for row in rows])
    # Copies are right or wrong together, so they are one piece of evidence.
    used = used[np.unique(split.groups[rows[used]], return_index=True)[1]] if len(used) else used
    gold, sizes = task.targets(split)[rows[used]], [len(labels[row]) for row in rows[used]]
    temperature = calibration.fit_temperature(logits[used], gold, task.several)
    probabilities = calibration.probabilities(logits[used], temperature, task.several)
    chosen, confidence = calibration.decide(probabilities, task.several)
    is_right = (chosen == gold).all(axis=1) & (gold.sum(axis=1) == sizes)
    is_routed = (chosen & task.is_real_class).any(axis=1)
    tally = promise.tally(confidence[is_routed], is_right[is_routed])
    return replace(column, calibration=Calibration(temperature, tally))


def with_refusals(column: ColumnRouter, familiarity: np.ndarray, logits: np.ndarray) -> ColumnRouter:
    """Return a `column` with its bar for unfamiliar texts, from ordinary rows that are new to it."""
    probabilities, task = column.probabilities(logits), column.task
    is_ordinary = (calibration.decide(probabilities, task.several)[0] & task.is_real_class).any(axis=1)
    return replace(
        column, least_familiar=least_familiar((probabilities.max(axis=1) * familiarity)[is_ordinary])
    )


def _column_router(task: LabelTask, classifier: LinearClassifier, strength: float) -> ColumnRouter:
    """Return an uncalibrated router of the task's own classes, without those that only held-out rows have."""
    weight = classifier.weight[:, : len(task.classes)]
    # A class that every row has gets an infinite bias, which no file should hold.
    bias = classifier.bias[: len(task.classes)].clip(-1e4, 1e4)
    weight = weight if issparse(weight) else np.ascontiguousarray(weight)
    return ColumnRouter(
        task, LinearClassifier(weight, bias, task.several, classifier.converged), strength=strength
    )


def _out_of_fold_logits(
    training: TrainingRows, rows: Split, first: int, column: ColumnRouter
) -> tuple[np.ndarray, np.ndarray]:
    """Return labelled rows from the `first` on, and their logits from fits without them or their copies."""
    assert column.strength
    labels, groups = rows.labels(column.task.column), rows.groups
    usable = training.labelled[~np.isin(groups[training.labelled], groups[:first])]
    folds = fold_numbers(groups[usable], [labels[row] for row in usable])
    tested, logits = [usable[:0]], [np.zeros((0, len(training.classes)), np.float32)]
    for fold in np.unique(folds):
        seen = np.setdiff1d(training.labelled, asked := usable[folds == fold])
        if len(seen) and sum(map(len, tested)) < ENOUGH_TESTED:
            classifier = training.fit(seen, [column.strength])[0]
            tested.append(asked)
            logits.append(classifier.logits(training.vectors[asked]).clip(-30, 1e4))
    return np.concatenate(tested), np.concatenate(logits)
