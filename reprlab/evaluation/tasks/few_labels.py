"""How many labels are needed: accuracy with 1, 5 and 20 of them a class."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.labelled import label_columns
from reprlab.evaluation.task import SHARE, Metric, task
from reprlab.metrics.products import gram
from reprlab.metrics.retrieval import unit_rows
from reprlab.models.capabilities import Vectors

BUDGETS, DRAWS = (1, 5, 20), 5
RIDGE = 0.5
# A larger draw would take minutes, and is hardly "few".
MAX_ROWS = 4000


def _metric(budget: int) -> Metric:
    definition = f"The accuracy of a linear classifier that is given {budget} of each class's labels."
    return Metric(
        f"Accuracy, {budget} a class",
        headline=False,
        definition=definition,
        limits=SHARE,
        scores=(f"few_labels_{budget}",),
    )


METRICS: dict[str, Any] = {f"few_labels_{budget}": _metric(budget) for budget in BUDGETS}


@task(needs=Vectors, order=11, **METRICS)
def measure(assessment: Assessment) -> None:
    """Every model gets the same five draws, and nothing is tuned, since that would take more labels."""
    if assessment.model.saw_labels:
        assessment.skipped["few_labels"] = "the model was trained on all the labels"
        return
    if not assessment.corpus.train.label_columns or not (
        labelled := next(label_columns(assessment, "few_labels"), None)
    ):
        return
    rng, gold = np.random.default_rng(assessment.protocol.seed), labelled.gold
    train = unit_rows(assessment.vectors("train"))
    centre = 0 if issparse(train) else train.mean(axis=0)
    rows = {
        s: unit_rows(unit_rows(assessment.vectors(s)[chosen]) - centre) for s, chosen in labelled.rows.items()
    }
    # Classes that training lacks come last, and cannot be predicted.
    targets = gold["train"][:, : gold["train"].indices.max() + 1]
    members = np.split((by_class := targets.tocsc()).indices, by_class.indptr[1:-1])
    shuffles = [[rng.permutation(own) for own in members] for _ in range(DRAWS)]
    for budget in BUDGETS:
        draws = [np.unique(np.concatenate([own[:budget] for own in classes])) for classes in shuffles]
        if len(draws[0]) > MAX_ROWS:
            assessment.skipped[f"few_labels_{budget}"] = f"that is more than {MAX_ROWS:,} rows"
            continue
        weights = [ridge_weights(rows["train"][draw], targets[draw]) for draw in draws]
        for split in labelled.held_out:
            right = np.array(
                [
                    gold[split][np.arange(rows[split].shape[0]), (rows[split] @ w).argmax(axis=1)]
                    for w in weights
                ]
            )
            assessment.keep_mean(
                split, f"few_labels_{budget}", right.mean(axis=0, dtype=float), labelled.rows[split]
            )
            # Intervals add this to the chance in the documents.
            assessment.metrics[split][f"few_labels_{budget}_error"] = float(
                right.mean(axis=1).std(ddof=1) / DRAWS**0.5
            )


def ridge_weights(rows: Any, targets: csr_array) -> np.ndarray:
    """Return the weights of a ridge regression from `rows` to `targets`, solved on the smaller side."""
    from scipy.linalg import solve

    if not issparse(rows) and rows.shape[1] < rows.shape[0]:
        return solve(
            rows.T @ rows + RIDGE * np.eye(rows.shape[1], dtype=np.float32),
            (targets.T @ rows).T,
            assume_a="pos",
        )
    system = gram(rows) + RIDGE * np.eye(rows.shape[0], dtype=np.float32)
    return rows.T @ solve(system, targets.toarray(), assume_a="pos")
