"""Classification: by a model's own head, or by a linear probe on its frozen vectors."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from reprlab.evaluation.assessment import FOLDS, Assessment
from reprlab.evaluation.labelled import LabelColumn, label_columns
from reprlab.evaluation.probing import fitted_probe, out_of_fold
from reprlab.evaluation.task import SHARE, Metric, task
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
    for labelled in label_columns(assessment, "classification"):
        for split, classes, predicted in _predictions(assessment, labelled):
            gold, rows = labelled.gold[split].copy(), labelled.rows[split]
            gold.resize(predicted.shape)
            _keep(assessment, split, labelled.suffix, rows, classes, gold, predicted)
            accuracy = assessment.metrics[split][f"accuracy{labelled.suffix}"]
            commonest = gold.sum(axis=0).max() / len(rows)
            if split == "validation" and accuracy <= commonest + 0.5 * (commonest / len(rows)) ** 0.5 < 1:
                assessment.warn(
                    f"Its validation accuracy on {labelled.column}, {accuracy:.3f}, is at chance: always "
                    f"guessing the commonest class gives {commonest:.3f}."
                )
        if found := out_of_fold(assessment, labelled):
            folds, predicted, _ = found
            _keep(assessment, FOLDS, labelled.suffix, folds.rows, labelled.classes, folds.gold, predicted)


def _keep(
    assessment: Assessment,
    split: str,
    suffix: str,
    rows: np.ndarray,
    classes: list[str],
    gold: csr_array,
    predicted: csr_array,
) -> None:
    assessment.keep_mean(
        split, f"accuracy{suffix}", classification.accuracy_per_example(gold, predicted), rows
    )
    assessment.keep_metric(split, f"f1_macro{suffix}", classification.f1_macro(gold, predicted))
    for name, matrix in (("labels", gold), ("predicted", predicted)):
        by_row = np.split(matrix.indices, matrix.indptr[1:-1])
        assessment.keep_scores(split, name + suffix, rows, [[classes[c] for c in own] for own in by_row])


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
