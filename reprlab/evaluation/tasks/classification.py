"""Classification: by the model itself, or by a linear probe on its frozen vectors."""

from itertools import chain

import numpy as np

from reprlab.evaluation.assessment import FOLDS, Assessment
from reprlab.evaluation.cross_validation import folds_of
from reprlab.evaluation.labelled import LabelColumn, label_columns
from reprlab.evaluation.probing import predictions, scored_router
from reprlab.evaluation.task import SHARE, Metric, task
from reprlab.metrics import classification
from reprlab.metrics.labels import indicator
from reprlab.models.capabilities import Vectors

# Chance is estimated from this many shuffles, and only on enough rows to tell a good router from it.
SHUFFLES, FEWEST_ROWS = 50, 20


def _f1_macro(gold: list[list[str]], predicted: list[list[str]], weights: np.ndarray) -> np.ndarray:
    classes = sorted(set(chain(*gold, *predicted)))
    return classification.f1_macro(indicator(gold, classes), indicator(predicted, classes), weights)


@task(
    needs=Vectors,
    order=3,
    f1_macro=Metric(
        "Macro F1",
        definition="The F1 score of a linear classifier on the vectors, with every class counting alike.",
        scores=("labels", "predicted"),
        formula=_f1_macro,
        column=4,
        per_label_column=True,
        limits=SHARE,
    ),
    accuracy=Metric(
        "Accuracy",
        definition="The share of documents that a linear classifier on the vectors labels exactly right.",
        scores=("accuracy",),
        column=5,
        per_label_column=True,
        limits=SHARE,
    ),
)
def measure(assessment: Assessment) -> None:
    """Record accuracy and macro F1, and each document's true and predicted labels."""
    predicted: dict[str, dict[str, list[list[str]]]] = {}
    for labelled in label_columns(assessment, "classification"):
        column = labelled.column
        for split in labelled.held_out:
            if split not in predicted:
                predicted[split] = predictions(assessment, split)
            if column not in predicted[split]:
                assessment.skipped[f"classification on {column}"] = "the model does not predict it"
                break
            rows, labels = labelled.rows[split], assessment.splits[split].labels(column)
            guesses = [predicted[split][column][row] for row in rows]
            _keep(assessment, split, labelled, rows, [labels[row] for row in rows], guesses)
        folds = folds_of(assessment, labelled)
        if folds and (guesses := _out_of_fold(assessment, column)):
            gold = [[labelled.classes[place] for place in row] for row in folds.gold.tolil().rows]
            _keep(assessment, FOLDS, labelled, folds.rows, gold, guesses)
        _warn_at_chance(assessment, labelled)


def _out_of_fold(assessment: Assessment, column: str) -> list[list[str]]:
    scored_router(assessment)  # a model that predicts by itself has not fitted it yet
    return assessment.shared["out of fold"].get(column, [])


def _keep(
    assessment: Assessment,
    split: str,
    labelled: LabelColumn,
    rows: np.ndarray,
    gold: list[list[str]],
    predicted: list[list[str]],
) -> None:
    # The model may know classes that these rows lack, and predicting one is a mistake.
    classes, suffix = sorted(set(chain(*gold, *predicted))), labelled.suffix
    matrices = indicator(gold, classes), indicator(predicted, classes)
    assessment.keep_mean(split, f"accuracy{suffix}", classification.accuracy_per_example(*matrices), rows)
    assessment.keep_metric(split, f"f1_macro{suffix}", classification.f1_macro(*matrices))
    assessment.keep_scores(split, f"labels{suffix}", rows, gold)
    assessment.keep_scores(split, f"predicted{suffix}", rows, predicted)


def _warn_at_chance(assessment: Assessment, labelled: LabelColumn) -> None:
    """Warn if the predictions fit their own rows no better than they fit other rows.

    Accuracy would not do: where one class has most rows, a good router is hardly above always giving that.
    """
    names = [f"{name}{labelled.suffix}" for name in ("labels", "predicted")]
    tables = (assessment.per_example.get(split, {}) for split in (FOLDS, "validation"))
    if not (table := next((table for table in tables if names[0] in table), None)):
        return
    rows = [row for row, labels in enumerate(table[names[0]]) if labels]
    columns = [[table[name][row] for row in rows] for name in names]
    classes, rng = sorted(set(chain(*columns[0], *columns[1]))), np.random.default_rng(0)
    gold, predicted = (indicator(column, classes) for column in columns)
    shuffled = [classification.f1_macro(gold, predicted[rng.permutation(len(rows))]) for _ in range(SHUFFLES)]
    score, chance = classification.f1_macro(gold, predicted), np.mean(shuffled)
    if score <= chance + 2 * np.std(shuffled) + 1e-9 < 1 and len(rows) >= FEWEST_ROWS:
        assessment.details["at_chance"] = not labelled.suffix or assessment.details.get("at_chance", False)
        assessment.warn(
            f"It routes {labelled.column} at chance: its macro F1 on validation is {score:.3f}, and the same "
            f"predictions in a random order get {chance:.3f}."
        )
