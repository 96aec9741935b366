"""Recompute a metric from the stored scores of each document: in bootstrap resamples, or on some rows."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from reprlab.data.corpus import GROUP
from reprlab.evaluation.assessment import NOVEL, REPEATS
from reprlab.evaluation.catalogue import METRICS, base_name, plain_name
from reprlab.metrics.uncertainty import Scores, bootstrap_weights

# A split's columns of per-document scores, by name.
Examples = Mapping[str, Any]


def scores_of(metric: str, values: list[float], tables: Iterable[Examples], error: float = 0.0) -> Scores:
    """Gather what an interval is drawn from.

    Args:
        metric: The metric's name.
        values: Its value under each seed.
        tables: The per-document scores under each seed.
        error: The standard error of its estimator, if it has one.
    """
    declared = METRICS.get(base_name(plain_name(metric)))
    limits = declared.limits if declared else (-np.inf, np.inf)
    tables = list(tables) if declared and declared.scores else []
    # An earlier release may not have kept the scores of single documents.
    if not declared or not tables or not all(set(_columns(metric)) <= set(table) for table in tables):
        return Scores(np.array(values), None, 0, error, limits)
    resampled = []
    for examples in tables:
        rows, columns = _scored_rows(metric, examples)
        # Copies are right or wrong together, so whole groups are resampled.
        groups = np.unique(
            np.asarray(examples[GROUP])[rows] if GROUP in examples else rows, return_inverse=True
        )
        weights = bootstrap_weights(len(groups[0]))[:, groups[1]]
        weights *= len(rows) / weights.sum(axis=1, keepdims=True)
        resampled.append(np.nan_to_num(declared.formula(*columns, weights)))
    return Scores(np.array(values), np.array(resampled), len(groups[0]), error, limits)


def on_novel_rows(metric: str, examples: Examples) -> float | None:
    """Return a metric on the rows that repeat nothing of an earlier split, or None if that cannot be had."""
    declared = METRICS.get(base_name(metric))
    if not declared or not declared.scores or not declared.headline:
        return None
    rows, columns = _scored_rows(NOVEL + metric, examples)
    value = declared.formula(*columns, np.ones((1, len(rows))))[0] if len(rows) else np.nan
    return float(value) if np.isfinite(value) else None


def on_shared_rows(metric: str, *sides: Sequence[Examples]) -> list[Scores] | None:
    """Return each side's scores on the rows that all of them have scored, or None if there is none.

    A side has a table for each seed, and all tables have the same rows in the same order.
    """
    tables, declared = [table for side in sides for table in side], METRICS[base_name(metric)]
    if not declared.scores or not all(set(_columns(metric)) <= set(table) for table in tables):
        return None
    if not (rows := sorted(set.intersection(*(set(_scored_rows(metric, table)[0]) for table in tables)))):
        return None
    groups = {GROUP: [tables[0][GROUP][row] for row in rows]} if GROUP in tables[0] else {}
    by_side = []
    for side in sides:
        cut = [
            {name: [table[name][row] for row in rows] for name in _columns(metric)} | groups for table in side
        ]
        values = [
            declared.formula(*_scored_rows(metric, table)[1], np.ones((1, len(rows))))[0] for table in cut
        ]
        by_side.append(scores_of(metric, list(map(float, values)), cut))
    return by_side


def _columns(metric: str) -> list[str]:
    base = base_name(name := plain_name(metric))
    return [score + name.removeprefix(base) for score in METRICS[base].scores]


def _scored_rows(metric: str, examples: Examples) -> tuple[list[int], list[Any]]:
    """Return the rows that count towards a metric, and their values in each column that it comes from."""
    columns = [examples[name] for name in _columns(metric)]
    # NaN or None marks a row that took no part.
    rows = [row for row, value in enumerate(columns[0]) if value is not None and value == value]
    if metric.startswith(NOVEL):
        rows = [row for row in rows if not examples[REPEATS][row]]
    chosen = ([column[row] for row in rows] for column in columns)
    return rows, [column if rows and isinstance(column[0], list) else np.array(column) for column in chosen]
