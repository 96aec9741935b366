"""Classification: by a model's own head, or by a linear probe on its frozen vectors."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.labelled import LabelColumn, label_columns
from reprlab.evaluation.probing import fitted_probe
from reprlab.evaluation.task import Metric, task
from reprlab.metrics import classification
from reprlab.metrics.labels import indicator
from reprlab.models.capabilities import Prediction, Vectors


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
    ),
    accuracy=Metric(
        "Accuracy",
        definition="The share of documents that a linear classifier on the vectors labels exactly right.",
        scores=("accuracy",),
        column=5,
        per_label_column=True,
    ),
)
def measure(assessment: Assessment) -> None:
    """Record accuracy and macro F1, and each document's true and predicted labels."""
    for labelled in label_columns(assessment, "classification"):
        for split, classes, predicted in _predictions(assessment, labelled):
            gold, rows = labelled.gold[split].copy(), labelled.rows[split]
            gold.resize(predicted.shape)
            right = classification.accuracy_per_example(gold, predicted)
            assessment.metrics[split][f"accuracy{labelled.suffix}"] = float(right.mean())
            assessment.metrics[split][f"f1_macro{labelled.suffix}"] = float(
                classification.f1_macro(gold, predicted)
            )
            assessment.keep_scores(split, f"accuracy{labelled.suffix}", rows, right)
            commonest = gold.sum(axis=0).max() / len(rows)
            if split == "validation" and right.mean() <= commonest + 0.5 * (commonest / len(rows)) ** 0.5 < 1:
                assessment.warn(
                    f"Its validation accuracy on {labelled.column}, {right.mean():.3f}, is at chance: always "
                    f"guessing the commonest class gives {commonest:.3f}."
                )
            for name, matrix in (("labels", gold), ("predicted", predicted)):
                column: list[list[str] | None] = [None] * len(assessment.splits[split])
                for row, places in zip(rows, np.split(matrix.indices, matrix.indptr[1:-1]), strict=True):
                    column[row] = [classes[place] for place in places]
                assessment.per_example[split][f"{name}{labelled.suffix}"] = column


def _predictions(assessment: Assessment, labelled: LabelColumn) -> Iterator[tuple[str, list[str], csr_array]]:
    """From the model's own head if it has one, and otherwise from a probe on its frozen vectors."""
    model = assessment.model
    if isinstance(model, Prediction):
        for split in labelled.held_out:
            predicted = model.predictions(model.view_split(assessment.splits[split]))
            if labelled.column not in predicted:
                assessment.skipped[f"classification on {labelled.column}"] = "the model has no head for it"
                return
            # The model may know classes that these rows lack, and predicting one is a mistake.
            labels = [predicted[labelled.column][row] for row in labelled.rows[split]]
            classes = labelled.classes + sorted(set(chain.from_iterable(labels)) - set(labelled.classes))
            yield split, classes, indicator(labels, classes)
        return
    probe = fitted_probe(assessment, labelled)
    for split in labelled.held_out:
        yield split, labelled.classes, probe(assessment.vectors(split)[labelled.rows[split]])
