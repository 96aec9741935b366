"""Fit a router on a model's vectors: first as the leaderboard scores it, and then to every label."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from reprlab.data.corpus import CHECKED, Split
from reprlab.data.folds import Fold, choosing_folds, fold_numbers
from reprlab.metrics.calibration import UNSEEN
from reprlab.metrics.familiarity import MOST_ROWS, Familiarity
from reprlab.metrics.products import stacked
from reprlab.models.base import Model
from reprlab.nn.text_encoder import encoder_threads
from reprlab.routing.calibrating import FEWEST_TESTED, calibrated, fair_rows, with_evidence, with_refusals
from reprlab.routing.linear import LinearClassifier
from reprlab.routing.router import ColumnRouter, OutOfFold, Router, ViewFit
from reprlab.routing.stacking import Stack, view_gains, view_strength
from reprlab.routing.tasks import LabelTask, label_tasks
from reprlab.routing.training_rows import TrainingRows, rows_by_view

# No further fold is fitted once this many rows have tested a router, since more hardly move its promise.
ENOUGH_TESTED = 5000
# A view with less of the weight than this has no say in what is familiar.
LEAST_SHARE = 0.1
FEWEST_IN_SCOPE = 25


def fit_to_training(
    model: Model,
    tasks: list[LabelTask],
    splits: tuple[Split, Split],
    vectors: Sequence[Any],
    strengths: Sequence[float],
) -> tuple[Router, dict[str, list[list[str]]]]:
    """Fit the router that the leaderboard scores. Validation, or folds in its place, set all that is chosen.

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
        views = rows_by_view(model, task, both, stacked(vectors), len(train))
        seen, asked = np.split(views[0].labelled, [np.searchsorted(views[0].labelled, len(train))])
        folds = [] if model.memorises else choosing_folds(train, validation, task.column)
        fits, logits = [], []
        candidates = strengths if len(views) == 1 else [view_strength(task)]
        for view in views:
            if folds:
                fitted, strength = view.fit_folds(folds, candidates)
                fits.append(view.fit(seen, [strength]))
                logits.append(_logits_by_fold(view, fitted, folds))
            else:
                fits.append(view.fit(seen, candidates, asked))
                logits.append(_logits_by_fold(view, fits[-1][:1], [(seen, asked)]))
        asked = np.concatenate([rows for _, rows in folds]) if folds else asked
        column, joined = _column_router(views, fits, both, asked, logits)
        columns.append(column)
        if folds:
            joined = _stacked_by_fold(logits, task.targets(both)[asked], task, folds)
            cross_validated[task.column] = task.names(column.guess(column.probabilities(joined))[0])
    return Router(columns), cross_validated


def fit_to_every_label(
    model: Model,
    scored: Router,
    splits: Sequence[Split],
    vectors: Sequence[Any],
    strengths: Sequence[float],
    *,
    by_time: bool = False,
) -> Router:
    """Fit the router that people use. Each labelled row also tests a fit that lacks it.

    Args:
        model: The model that gave the vectors.
        scored: The router from `fit_to_training`, whose strengths it takes.
        splits: Training, and then the held-out splits whose labels it may learn.
        vectors: Those of each split.
        strengths: The values of C for a label column that could not be scored.
        by_time: Whether each split is later than the one before. Only later rows then test a fit.
    """
    chosen = {(c.task.column, view.name): [view.strength] for c in scored.columns for view in c.views}
    rows = reduce(Split.followed_by, filter(len, splits))
    matrix = stacked([block for block in vectors if block.shape[0]])
    columns, familiarities, out_of_fold = [], list[Familiarity](), None
    for task in label_tasks(rows, "probe"):
        views = rows_by_view(model, task, rows, matrix, len(rows))
        labelled = views[0].labelled
        views = views if len(labelled) else views[:1]  # nothing could weigh the others
        ends = np.cumsum([len(split) for split in splits if len(split)])
        if by_time and (labelled >= ends[0]).any():
            folds = _forward_folds(rows, labelled, ends)
        else:  # a model that knows its training rows by heart would flatter them
            folds = _testing_folds(rows, task, labelled, len(splits[0]) * model.memorises)
        candidates = [chosen.get((task.column, view.view.name), strengths) for view in views]
        # Each view's fits stay on one thread, so the number of cores changes no bit.
        with ThreadPoolExecutor(encoder_threads()) as pool:
            fitted = list(pool.map(partial(_fitted_and_tested, folds=folds), views, candidates))
        fits, logits = [fit for fit, _ in fitted], [found for _, found in fitted]
        tested = np.concatenate([labelled[:0], *(asked for _, asked in folds)])
        column, joined = _column_router(views, fits, rows, tested, logits)
        if out_of_fold is None:
            familiarities, as_if_new = _familiarities(views, column, rows.groups)
            guessed, confidence = column.guess(column.probabilities(joined))
            out_of_fold = OutOfFold(tested, confidence, csr_array(guessed))
        ordinary, checked = fair_rows(rows, task.column, tested)
        if len(ordinary) >= FEWEST_TESTED:
            column = with_refusals(column, joined[ordinary], as_if_new[tested[ordinary]])
        else:
            distinct = np.unique(rows.groups, return_index=True)[1][:MOST_ROWS]
            column = with_refusals(column, column.classifier.logits(matrix[distinct]), as_if_new[distinct])
        # Live text that people give a class is ordinary too, however unlike the corpus it is.
        in_scope = checked[(task.targets(rows)[tested[checked]] & task.is_real_class).any(axis=1)]
        if len(in_scope) >= FEWEST_IN_SCOPE:
            live = with_refusals(column, joined[in_scope], as_if_new[tested[in_scope]])
            column = min(column, live, key=lambda found: found.least_familiar)
        column = with_evidence(column, rows, tested, joined, as_if_new[tested])
        columns.append(replace(column, labelled_rows=len(labelled)))
    return Router(columns, familiarities, out_of_fold)


def _fitted_and_tested(
    view: TrainingRows, strengths: Sequence[float], folds: list[Fold]
) -> tuple[tuple[LinearClassifier, float], np.ndarray]:
    """Return a `view`'s fit to every label with its strength, and its logits for the rows of the `folds`."""
    classifier, strength = view.fit(view.labelled, strengths)
    by_fold = [view.fit(seen, [strength])[0] for seen, _ in folds]
    return (classifier, strength), _logits_by_fold(view, by_fold, folds)


def _column_router(
    views: list[TrainingRows],
    fits: list[tuple[LinearClassifier, float]],
    split: Split,
    rows: np.ndarray,
    logits: list[np.ndarray],
) -> tuple[ColumnRouter, np.ndarray]:
    """Join the `fits` of the `views` into one calibrated classifier, by their held-out `logits` for `rows`.

    Returns:
        The router of the task's own classes, without those that only held-out rows have. And the joined
        logits.
    """
    task, used = views[0].task, np.concatenate(fair_rows(split, views[0].task.column, rows))
    evidence = [view[used] for view in logits], task.targets(split)[rows[used]], task.several
    stack, own_classes = Stack.fit(*evidence), slice(len(task.classes))
    cut = [replace(fit, weight=fit.weight[:, own_classes], bias=fit.bias[own_classes]) for fit, _ in fits]
    joined = stack.classifier(cut)
    weight: Any = joined.weight if issparse(joined.weight) else np.ascontiguousarray(joined.weight)
    if missing := views[0].width - weight.shape[0]:  # views that have no part in it
        weight = np.pad(weight, ((0, missing), (0, 0)))
    # A class that every row has gets an infinite bias, which no file should hold.
    classifier = LinearClassifier(weight, joined.bias.clip(-1e4, 1e4), task.several, joined.converged)
    parts = zip(views, fits, stack.weights.tolist(), view_gains(*evidence), strict=True)
    weighed = tuple(ViewFit(view.view.name, strength, w, *gain) for view, (_, strength), w, gain in parts)
    joined_logits = stack.logits(logits)
    return calibrated(ColumnRouter(task, classifier, weighed), split, rows, joined_logits), joined_logits


def _logits_by_fold(view: TrainingRows, fitted: Sequence[Any], folds: list[Fold]) -> np.ndarray:
    """Return the logits of the task's classes for the asked rows of each fold, from that fold's fit."""
    count = len(view.task.classes)
    blocks = (
        fit.logits(view.vectors[asked])[:, :count] for fit, (_, asked) in zip(fitted, folds, strict=True)
    )
    joined = np.concatenate([np.zeros((0, count), np.float32), *blocks])
    return np.where(np.isneginf(joined), np.float32(UNSEEN), joined.clip(UNSEEN + 1, -UNSEEN))


def _stacked_by_fold(
    logits: list[np.ndarray], gold: np.ndarray, task: LabelTask, folds: list[Fold]
) -> np.ndarray:
    """Return the joined logits of each fold, by weights from the other folds, which flatter no score."""
    numbers, blocks = np.repeat(np.arange(len(folds)), [len(asked) for _, asked in folds]), []
    for number in range(len(folds)):
        others = (numbers != number) | (len(folds) == 1)
        stack = Stack.fit([view[others] for view in logits], gold[others], task.several)
        blocks.append(stack.logits([view[numbers == number] for view in logits]))
    return np.concatenate(blocks)


def _testing_folds(rows: Split, task: LabelTask, labelled: np.ndarray, first: int) -> list[Fold]:
    """Return folds that ask for the `labelled` rows from the `first` on, and for every check.

    No model has learned from a check, so those can be asked wherever they lie.
    """
    labels, groups, is_check = (
        rows.labels(task.column),
        rows.groups,
        np.array(rows.corrected, object) == CHECKED,
    )
    usable = labelled[~np.isin(groups[labelled], groups[:first][~is_check[:first]])]
    numbers = fold_numbers(groups[usable], [labels[row] for row in usable])
    # Where few folds are enough, the checks are dealt out among those.
    count = max(1, int(np.searchsorted(np.cumsum(np.bincount(numbers)), ENOUGH_TESTED)) + 1)
    numbers = np.where(np.isin(groups[usable], groups[is_check]), numbers % count, numbers)
    asked = [usable[numbers == number] for number in np.unique(numbers) if number < count]
    return [(seen, fold) for fold in asked if len(seen := np.setdiff1d(labelled, fold))]


def _forward_folds(rows: Split, labelled: np.ndarray, ends: np.ndarray) -> list[Fold]:
    """Return folds that ask for each later split, given those before it. The last also asks for every check.

    Rows of one week resemble each other, so random folds promise more than next week keeps.
    """
    groups, is_check = rows.groups, np.array(rows.corrected, object)[labelled] == CHECKED
    places = np.where(is_check, len(ends) - 1, ends.searchsorted(labelled, "right"))
    folds = []
    for place in range(1, len(ends)):
        seen, asked = labelled[places < place], labelled[places == place]
        folds.append((seen, asked[~np.isin(groups[asked], groups[seen])]))
    return [(seen, asked) for seen, asked in folds if len(seen) and len(asked)]


def _familiarities(
    views: list[TrainingRows], column: ColumnRouter, groups: np.ndarray
) -> tuple[list[Familiarity], np.ndarray]:
    """Return the clusters of each view that counts, and each row's familiarity as if it were new.

    A view counts as much as it does in the classifier.
    """
    weights = np.array(
        [fit.weight * (not rows.view.classes) for rows, fit in zip(views, column.views, strict=True)]
    )
    weights = (
        np.where(weights >= LEAST_SHARE * weights.sum(), weights, 0)
        if weights.any()
        else np.eye(len(views))[0]
    )
    _, firsts, members = np.unique(groups, return_index=True, return_inverse=True)
    order = np.random.default_rng(0).permutation(len(firsts))
    clustered, others = (part[np.argsort(firsts[part])] for part in (order[:MOST_ROWS], order[MOST_ROWS:]))
    found, as_if_new = [], np.zeros(len(firsts))
    for rows, share in zip(views, weights / weights.sum(), strict=True):
        if share:
            familiarity, left_out = Familiarity.fit(rows.vectors[firsts[clustered]])
            as_if_new[clustered] += share * left_out
            as_if_new[others] += share * familiarity.of(rows.vectors[firsts[others]])
            found.append(replace(familiarity, start=rows.view.start, share=float(share)))
    return found, as_if_new[members]
