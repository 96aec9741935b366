"""Scores over training and validation together, for a validation split that is too small to choose on.

The model stays as it was trained. Only what learns from the labels is fitted again in each fold.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from reprlab.data.corpus import GROUP
from reprlab.data.folds import choosing_folds
from reprlab.evaluation.assessment import CROSS_VALIDATED, FOLDS, Assessment
from reprlab.evaluation.labelled import LabelColumn
from reprlab.metrics.labels import indicator
from reprlab.metrics.products import stacked


@dataclass(frozen=True)
class Folds:
    """The vectors and labels that each fold learns from, and those that it is scored on."""

    seen: list[tuple[Any, csr_array]]
    asked: list[tuple[Any, csr_array]]
    # The asked rows of all folds in turn, numbered through training and then validation.
    rows: np.ndarray

    @property
    def gold(self) -> csr_array:
        """Return the true labels of the asked rows of all folds, in the order of `rows`."""
        return vstack([labels for _, labels in self.asked], "csr")


def folds_of(assessment: Assessment, labelled: LabelColumn) -> Folds | None:
    """Return the folds of a `labelled` column, or None if the run is to be judged on validation alone."""
    if "validation" not in labelled.rows:
        return None
    train, validation = assessment.splits["train"], assessment.splits["validation"]
    if not (folds := choosing_folds(train, validation, labelled.column)):
        return None
    if assessment.model.memorises:
        assessment.details["thin_validation"] = ["retrieval", "classification"]
        return None
    if FOLDS not in assessment.per_example:
        both = train.followed_by(validation)
        assessment.per_example[FOLDS] = {"id": both.ids, GROUP: both.groups}
    parts = [assessment.vectors("train"), assessment.vectors("validation")]
    vectors = stacked(parts)
    gold = indicator(train.labels(labelled.column) + validation.labels(labelled.column), labelled.classes)
    seen, asked = ([(vectors[rows], gold[rows]) for rows in side] for side in zip(*folds, strict=True))
    return Folds(seen, asked, np.concatenate([rows for _, rows in folds]))


def choosing_score(validation: dict[str, float], metric: str) -> float:
    """Return the score to choose by, out of a run's `validation` metrics: the cross-validated one, if any."""
    return validation.get(CROSS_VALIDATED + metric, validation[metric])
