"""A router's decisions on new texts as a table: labels, confidences, and why a text is left to a person."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from reprlab.data.copies import digest
from reprlab.errors import InputError
from reprlab.metrics import shares
from reprlab.metrics.promise import CONFIDENCE
from reprlab.models.base import Model
from reprlab.progress import progress
from reprlab.routing.probe import require_router
from reprlab.routing.promising import FEWEST_CHECKS, MOST_CHECKS, Evidence, Promise
from reprlab.routing.router import NO_WORD, ColumnRouter, Decisions

BLOCK_ROWS = 4096
# A file under a promise has this share of its rows checked, within these numbers, and at most one row in
# five.
CHECKED_SHARE, SMALLEST_SAMPLE, LARGEST_SAMPLE = 0.05, 10, 100
# The shares of a file's classes rest on tested rows only if no more than this share of it is unlike them.
MOST_STRANGERS = 0.05
SHOWN_CLASSES = 8


@dataclass(frozen=True)
class RoutedColumn:
    """What a whole file has got in one label column."""

    router: ColumnRouter
    promise: Promise | None
    # Of the texts with a known word: their number, each class's mean probability, and the scores of those
    # with a guess.
    rows: int
    means: np.ndarray
    scores: np.ndarray

    def sentences(self) -> Iterator[str]:
        """Yield sentences on what its labels are worth."""
        task, promise = self.router.task, self.promise
        if promise and promise.problem:
            yield f"No row gets a {task.column}. {promise.problem}"
        elif promise:
            evidence, count = promise.evidence, f"{promise.evidence.rows:,}"
            tested = (
                f"{count} checks of live text" if promise.rests_on_checks else f"{count} rows of the corpus"
            )
            yield (
                f"A row gets its {task.column} from a confidence of {promise.threshold:.3f}. At least "
                f"{100 * promise.precision:g}% of those are right, and that is "
                f"{promise.confidence:.0%} certain. The threshold was set on {tested}, and covers "
                f"{promise.coverage:.1%} of them."
            )
            if short := evidence.short_labels(promise.threshold, promise.precision):
                listed = [
                    f"{task.labels[n]} ({right} of {given} right)"
                    for n, right, given in short[:SHOWN_CLASSES]
                ]
                more = f", and {len(short) - len(listed)} more" * (len(short) > len(listed))
                yield f"The total holds, but these classes fall short of it: {', '.join(listed)}{more}."
        elif self.router.labelled_rows == 0:
            yield (
                f"No row has a {task.column} yet, so the accuracy is unknown and the confidences are "
                "guesses. `reprlab suggest` lists the rows to label first."
            )

    def shares(self) -> pd.DataFrame:
        """Return each class's `share` and `rows`, with the `low` and `high` ends of the share's 95% interval.

        Raises:
            InputError: No tested rows are like the file, so nothing could correct the router's bias.
        """
        task, corpus, checks = self.router.task, self.router.corpus, self.router.checks
        preferred: list[Evidence] = [checks, corpus] if checks.rows >= FEWEST_CHECKS else [corpus, checks]
        alike = [e for e in preferred if e.shares.size and e.stranger_share(self.scores) <= MOST_STRANGERS]
        if not alike or not self.rows:
            raise InputError(
                f"The shares of {task.column} are unknown, since no rows like these have tested the router. "
                "Route the file with --precision, and answer the checks that it marks."
            )
        share, low, high = shares.estimate(self.means, self.rows, alike[0].shares, alike[0].rows).round(4)
        table = {"label": task.classes, "rows": (share * self.rows).round().astype(int), "share": share}
        return pd.DataFrame(table | {"low": low, "high": high}).sort_values(
            "share", ascending=False, kind="stable"
        )


@dataclass(frozen=True)
class Routed:
    """A file's table, as `route` describes it with `guess`, and what holds for each label column."""

    table: pd.DataFrame
    columns: list[RoutedColumn]

    @property
    def checks_needed(self) -> int:
        """About how many more checks it takes before every column can have its promise."""
        return max(column.promise.checks_needed if column.promise else 0 for column in self.columns)

    def shares(self) -> pd.DataFrame:
        """Return the shares of every label column's classes. With several, `column` tells them apart."""
        tables = {column.router.task.column: column.shares() for column in self.columns}
        return pd.concat(tables, names=["column"]).reset_index(0, drop=len(tables) == 1)

    def draw_checks(self, texts: list[str]) -> list[float]:
        """Return, for each row that a person should check, the chance with which it was drawn, and else 0.

        Refused rows are drawn too, since tomorrow's router may answer their like. The same `texts` give the
        same draw.
        """
        rows = np.flatnonzero(self.table["reason"] != NO_WORD)
        size = min(max(ceil(CHECKED_SHARE * len(rows)), SMALLEST_SAMPLE), LARGEST_SAMPLE, ceil(len(rows) / 5))
        drawn = np.random.default_rng(digest("\n".join(texts))).permutation(rows)
        drawn = drawn[: max(size, min(self.checks_needed, MOST_CHECKS))]
        chances = np.zeros(len(self.table))
        chances[drawn] = float(f"{len(drawn) / max(1, len(rows)):.4g}")
        return chances.tolist()


def route_file(
    model: Model, inputs: Any, precision: float | None = None, confidence: float = CONFIDENCE
) -> Routed:
    """Route `inputs` as one file, a block at a time. The arguments are those of `route`."""
    routing = require_router(model)
    rows = np.array(model.schema.texts(inputs), object) if model.schema.kind == "text" else np.asarray(inputs)

    def decisions(chosen: Any, *promise: Any) -> list[Decisions]:
        return routing.decisions(list(rows[chosen]) if rows.dtype == object else rows[chosen], *promise)

    # One promise holds for the whole file, so a random block comes first and settles it.
    order = (
        np.random.default_rng(0).permutation(len(rows)) if len(rows) > BLOCK_ROWS else np.arange(len(rows))
    )
    promises, blocks = list[Promise | None](), []
    sums: Any = [(0, 0, []) for _ in routing.router.columns]
    for start in progress(range(0, max(1, len(rows)), BLOCK_ROWS), "predicting", delay=2):
        block, cells = order[start : start + BLOCK_ROWS], dict[str, Any]()
        found = decisions(block, None if promises else precision, confidence, promises)
        promises = [column.promise for column in found]
        for place, column in enumerate(found):
            cells |= {name + f"_{column.task.column}" * bool(place): v for name, v in _cells(column).items()}
            (count, totals, scores), known = sums[place], column.reasons != NO_WORD
            totals = totals + column.probabilities[known].sum(axis=0, dtype=float)
            sums[place] = count + int(known.sum()), totals, [*scores, column.scores[column.has_real_guess]]
        blocks.append(pd.DataFrame(cells, block))
    columns = [
        RoutedColumn(router, promise, count, totals / max(1, count), np.concatenate(scores))
        for router, promise, (count, totals, scores) in zip(
            routing.router.columns, promises, sums, strict=True
        )
    ]
    return Routed(pd.concat(blocks).sort_index().reset_index(drop=True), columns)


def route(
    model: Model,
    inputs: Any,
    precision: float | None = None,
    confidence: float = CONFIDENCE,
    *,
    with_guess: bool = False,
) -> pd.DataFrame:
    """Predict each text's label.

    Args:
        model: A model that carries a router, such as a `probe`.
        inputs: Texts, or rows of numbers.
        precision: As for `predict`.
        confidence: The same.
        with_guess: Add `guess`, the likeliest label, which a refused text has too.

    Returns:
        A row per text: `label`, `confidence`, `runner_up`, and the `reason` for an empty label. Several
        labels are joined by ` | `. A label column after the first adds its name, as in `label_topic`.
    """
    table = route_file(model, inputs, precision, confidence).table
    return table if with_guess else without_guesses(table)


def without_guesses(table: pd.DataFrame) -> pd.DataFrame:
    """Return a routed `table` without its columns of guesses."""
    return table.drop(columns=[name for name in table if name.startswith("guess")])


def _cells(found: Decisions) -> dict[str, Any]:
    """Return the columns for one label column. Where the label is empty, the runner-up is the best guess."""
    others, classes = np.where(found.chosen, -1, found.probabilities), np.array(found.task.classes, object)
    has_another = (found.reasons != NO_WORD) & (others.max(axis=1) >= 0)
    return {
        "label": list(map(" | ".join, found.labels)),
        "confidence": found.confidence.astype(float).round(4),
        "runner_up": np.where(has_another, classes[others.argmax(axis=1)], ""),
        "reason": found.reasons.astype(object),
        "guess": list(map(" | ".join, found.task.names(found.guessed))),
    }
