"""Calibrate a classifier on rows that it has not seen, and gather the evidence for its promises."""

from dataclasses import replace

import numpy as np

from reprlab.data.corpus import CHECKED, PICKED, TRAINING_MARKS, Split
from reprlab.metrics import calibration, promise, shares
from reprlab.metrics.familiarity import least_familiar
from reprlab.routing.promising import Evidence
from reprlab.routing.router import ColumnRouter, Decisions

# With fewer ordinary rows than this, rows that a model chose for labelling must serve as well.
FEWEST_TESTED = 100


def fair_rows(split: Split, column: str, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the places in `rows` of those that stand for the corpus's text, and those of random checks.

    People correct what a model found hard or got wrong, so such rows say nothing of how often that happens.
    Copies are right or wrong together, so one of them counts.
    """
    labels, marks, groups = split.labels(column), np.array(split.corrected, object)[rows], split.groups[rows]
    has_label = np.array([bool(labels[row]) for row in rows], bool)
    is_ordinary = has_label & ~np.isin(marks, TRAINING_MARKS)
    if is_ordinary.sum() < FEWEST_TESTED:
        is_ordinary = has_label & ~np.isin(marks, (PICKED, CHECKED))
    ordinary, checked = (np.flatnonzero(kind) for kind in (is_ordinary, has_label & (marks == CHECKED)))
    return ordinary[np.unique(groups[ordinary], return_index=True)[1]], checked[
        np.unique(groups[checked], return_index=True)[1]
    ]


def calibrated(column: ColumnRouter, split: Split, rows: np.ndarray, logits: np.ndarray) -> ColumnRouter:
    """Return a `column` with its temperature and cutoffs, from the `logits` of unseen `rows`."""
    task, used = column.task, np.concatenate(fair_rows(split, column.task.column, rows))
    logits, gold = logits[used], task.targets(split)[rows[used]]
    column = replace(column, temperature=calibration.fit_temperature(logits, gold, task.several))
    cutoffs = calibration.fit_cutoffs(column.probabilities(logits), gold) if task.several else None
    return replace(column, cutoffs=cutoffs)


def with_refusals(column: ColumnRouter, logits: np.ndarray, familiarity: np.ndarray) -> ColumnRouter:
    """Return a `column` with its bar for unfamiliar texts, from ordinary rows that are new to it."""
    found = _decided(column, logits, familiarity)
    return replace(column, least_familiar=least_familiar(found.scores[found.has_real_guess]))


def with_evidence(
    column: ColumnRouter, split: Split, rows: np.ndarray, logits: np.ndarray, familiarity: np.ndarray
) -> ColumnRouter:
    """Return a calibrated `column` with what `rows` that it has not seen say of its answers."""
    task = column.task
    gold, labels = task.targets(split)[rows], split.labels(task.column)
    has_other_class = gold.sum(axis=1) < [len(labels[row]) for row in rows]
    corpus, checks = (
        _evidence(column, logits[used], familiarity[used], gold[used], has_other_class[used])
        for used in fair_rows(split, task.column, rows)
    )
    return replace(column, corpus=corpus, checks=checks)


def _decided(column: ColumnRouter, logits: np.ndarray, familiarity: np.ndarray) -> Decisions:
    # A row without a known word has an empty vector, which resembles nothing.
    return column.decide(logits, familiarity, np.broadcast_to(familiarity != 0, len(logits)))


def _evidence(
    column: ColumnRouter,
    logits: np.ndarray,
    familiarity: np.ndarray,
    gold: np.ndarray,
    has_other_class: np.ndarray,
) -> Evidence:
    if not len(logits):
        return Evidence()
    found = _decided(column, logits, familiarity)
    routed = np.flatnonzero(found.reasons == "")
    if levels := column.task.levels:
        nodes, confidence = levels.descend(found.probabilities[routed])
        right = np.take_along_axis(gold[routed] @ levels.members, nodes, axis=1) > 0
        finer = np.pad(confidence[:, 1:], ((0, 0), (0, 1)), constant_values=-1)
        answers = np.column_stack([part.ravel() for part in (nodes, confidence, finer, right)])
    else:
        confidence, right = (
            found.confidence[routed],
            ((found.guessed == gold).all(1) & ~has_other_class)[routed],
        )
        row, label = found.chosen.nonzero()
        # With several labels, the promise is about the whole set, and so is each label's count.
        is_right = right[np.searchsorted(routed, row)]
        answers = np.column_stack([label, found.confidence[row], np.full(len(row), -1), is_right])
    return Evidence(
        promise.tally(confidence, right),
        len(logits),
        np.sort(found.scores[found.has_real_guess]).astype(np.float32),
        answers.astype(np.float32),
        shares.summary(found.probabilities, gold).astype(np.float32),
    )
