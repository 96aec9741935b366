"""Labels for new texts, with confidences, and the choice to leave the unsure ones to a person."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from reprlab.errors import InputError
from reprlab.metrics import calibration
from reprlab.models.base import Model
from reprlab.models.capabilities import Probabilities
from reprlab.progress import progress

BLOCK_ROWS = 4096


def route(
    model: Model, inputs: Any, precision: float | None = None, tell: Callable[[str], Any] = str
) -> pd.DataFrame:
    """Predict each text's label.

    Args:
        model: A model that gives probabilities, such as a `probe`.
        inputs: A list of texts, or rows of numbers.
        precision: Leave the label empty below the confidence that reaches this precision on validation.
        tell: Is given a sentence on each threshold.

    Returns:
        A row per text: `label`, `confidence` and `runner_up`. Several labels are joined by ` | `. A
        label column after the first adds its name, as in `label_topic`. A text with no known word gets none.
    """
    predictor: Probabilities = model.require(Probabilities)
    tasks = model.metadata["tasks"]
    thresholds = [_threshold(task, precision, tell) for task in tasks]
    blocks = []
    for start in progress(range(0, max(1, len(inputs)), BLOCK_ROWS), "predicting", delay=2):
        block, columns = inputs[start : start + BLOCK_ROWS], dict[str, Any]()
        chances = predictor.class_probabilities(model.view_inputs(block))
        known = np.array([model.schema.kind != "text" or model.knows_a_word_of(text) for text in block], bool)
        for place, (task, threshold) in enumerate(zip(tasks, thresholds, strict=True)):
            found = _labels(chances[task["column"]], task, threshold, known)
            columns |= {name + f"_{task['column']}" * bool(place): values for name, values in found.items()}
        blocks.append(pd.DataFrame(columns))
    return pd.concat(blocks, ignore_index=True)


def _labels(chances: np.ndarray, task: Any, threshold: float, known: np.ndarray) -> dict[str, Any]:
    """Where the label is left empty, the runner-up is the best guess."""
    (chosen, confidence), classes = (
        calibration.decide(chances, task["several"]),
        np.array(task["classes"], object),
    )
    chosen &= (known & (confidence >= threshold))[:, None]
    others = np.where(chosen, -1, chances)
    return {
        "label": [" | ".join(classes[row]) for row in chosen],
        "confidence": (confidence * known).astype(float).round(4),
        "runner_up": np.where(known & (others.max(axis=1) >= 0), classes[others.argmax(axis=1)], ""),
    }


def _threshold(task: Any, precision: float | None, tell: Callable[[str], Any]) -> float:
    if precision is None:
        return 0.0
    if not 0 < precision <= 1:
        raise InputError(f"precision: give a share above 0 and at most 1, such as 0.95, not {precision:g}.")
    if not task.get("curve"):
        raise InputError(f"precision: this model has seen no validation labels of {task['column']}.")
    threshold, coverage = calibration.threshold_for(np.array(task["curve"]), precision)
    if not coverage:
        best = max(point[2] for point in task["curve"])
        raise InputError(f"precision: on validation, {task['column']} reaches {best:.3f} at best.")
    tell(
        f"On validation, {task['column']} reaches a precision of {precision:g} from a confidence of "
        f"{threshold:.3f}, which covers {coverage:.1%} of the rows."
    )
    return threshold
