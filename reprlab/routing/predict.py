"""A model's decisions on new texts as a table: labels, confidences, and why a text is left to a person."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from reprlab.data.readers.corrections import ACCEPT, GUESS
from reprlab.metrics import calibration, promise
from reprlab.models.base import Model
from reprlab.models.capabilities import Probabilities
from reprlab.models.predicting import NO_WORD, Decisions, Predicting, promised_threshold, tally_of
from reprlab.progress import progress

BLOCK_ROWS = 4096


def route(
    model: Model,
    inputs: Any,
    precision: float | None = None,
    confidence: float = promise.CONFIDENCE,
    tell: Callable[[str], Any] = str,
    *,
    for_review: bool = False,
) -> pd.DataFrame:
    """Predict each text's label.

    Args:
        model: A model that gives probabilities, such as a `probe`.
        inputs: Texts, or rows of numbers.
        precision: As for `predict`.
        confidence: The same.
        tell: Is given a sentence on what each column's labels are worth.
        for_review: Add `guess` and a blank `accept`, by which `corrections` knows what a person has said.

    Returns:
        A row per text: `label`, `confidence`, `runner_up`, and the `reason` for an empty label. Several
        labels are joined by ` | `. A label column after the first adds its name, as in `label_topic`.
    """
    predictor: Predicting = model.require(Probabilities)
    for task in predictor.label_tasks:
        if precision is not None:
            threshold, answered, *_ = promised_threshold(task, precision, confidence)
            tested = tally_of(task)[-1, promise.ANSWERED]
            tell(
                f"With {confidence:.0%} confidence, {task['column']} is right at least "
                f"{100 * precision:g}% of the time from a confidence of {threshold:.3f}, on text like the "
                f"corpus's. That covers {answered / tested:.1%} of the {tested:,.0f} rows that tested it."
            )
        elif task.get("labelled_rows") == 0:
            tell(
                f"No row has a {task['column']} yet, so the accuracy is unknown and the confidences are "
                "guesses. `reprlab suggest` lists the rows to label first."
            )
    rows, blocks = model.schema.texts(inputs) if model.schema.kind == "text" else np.asarray(inputs), []
    for start in progress(range(0, max(1, len(rows)), BLOCK_ROWS), "predicting", delay=2):
        columns = dict[str, Any]()
        for place, own in enumerate(
            predictor.decisions(rows[start : start + BLOCK_ROWS], precision, confidence)
        ):
            named = _columns(own) | ({GUESS: _guesses(own)} if for_review else {})
            columns |= {name + f"_{own.task['column']}" * bool(place): v for name, v in named.items()}
        blocks.append(pd.DataFrame(columns | ({ACCEPT: ""} if for_review else {})))
    return pd.concat(blocks, ignore_index=True)


def _columns(found: Decisions) -> dict[str, Any]:
    """Where the label is left empty, the runner-up is the best guess."""
    others, classes = np.where(found.chosen, -1, found.chances), np.array(found.task["classes"], object)
    has_another = (found.reasons != NO_WORD) & (others.max(axis=1) >= 0)
    return {
        "label": list(map(" | ".join, found.labels)),
        "confidence": found.confidence.astype(float).round(4),
        "runner_up": np.where(has_another, classes[others.argmax(axis=1)], ""),
        "reason": found.reasons.astype(object),
    }


def _guesses(found: Decisions) -> list[str]:
    """The best guess for each text, also for one that is refused."""
    classes, chosen = (
        np.array(found.task["classes"], object),
        calibration.decide(found.chances, found.task["several"])[0],
    )
    return [
        " | ".join(classes[row]) * (reason != NO_WORD)
        for row, reason in zip(chosen, found.reasons, strict=True)
    ]
