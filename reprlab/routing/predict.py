"""A router's decisions on new texts as a table: labels, confidences, and why a text is left to a person."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from reprlab.metrics.promise import CONFIDENCE
from reprlab.models.base import Model
from reprlab.progress import progress
from reprlab.routing.probe import require_router
from reprlab.routing.router import NO_WORD, Decisions, Router

BLOCK_ROWS = 4096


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
    routing = require_router(model)
    rows, blocks = model.schema.texts(inputs) if model.schema.kind == "text" else np.asarray(inputs), []
    for start in progress(range(0, max(1, len(rows)), BLOCK_ROWS), "predicting", delay=2):
        columns = dict[str, Any]()
        for place, found in enumerate(
            routing.decisions(rows[start : start + BLOCK_ROWS], precision, confidence)
        ):
            cells = _cells(found)
            if with_guess:
                cells["guess"] = list(map(" | ".join, found.task.names(found.guessed)))
            columns |= {name + f"_{found.task.column}" * bool(place): v for name, v in cells.items()}
        blocks.append(pd.DataFrame(columns))
    return pd.concat(blocks, ignore_index=True)


def promise_sentences(router: Router, precision: float | None, confidence: float) -> Iterator[str]:
    """Yield a sentence on what each column's labels are worth, or raise InputError for `precision`."""
    for column in router.columns:
        name = column.task.column
        if precision is not None:
            threshold, coverage = column.threshold(precision, confidence)
            yield (
                f"With {confidence:.0%} confidence, {name} is right at least {100 * precision:g}% of the "
                f"time from a confidence of {threshold:.3f}, on text like the corpus's. That covers "
                f"{coverage:.1%} of the {column.tested_rows:,} rows that tested it."
            )
        elif column.labelled_rows == 0:
            yield (
                f"No row has a {name} yet, so the accuracy is unknown and the confidences are guesses. "
                "`reprlab suggest` lists the rows to label first."
            )


def _cells(found: Decisions) -> dict[str, Any]:
    """Return the columns for one label column. Where the label is empty, the runner-up is the best guess."""
    others, classes = np.where(found.chosen, -1, found.probabilities), np.array(found.task.classes, object)
    has_another = (found.reasons != NO_WORD) & (others.max(axis=1) >= 0)
    return {
        "label": list(map(" | ".join, found.labels)),
        "confidence": found.confidence.astype(float).round(4),
        "runner_up": np.where(has_another, classes[others.argmax(axis=1)], ""),
        "reason": found.reasons.astype(object),
    }
