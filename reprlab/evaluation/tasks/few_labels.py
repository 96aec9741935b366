"""How many labels are needed: accuracy with 1, 5 and 20 of them a class."""

from typing import Any

import numpy as np

from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.labelled import label_columns
from reprlab.evaluation.task import SHARE, Metric, task
from reprlab.models.capabilities import Vectors
from reprlab.routing.few_labels import fit_few
from reprlab.routing.tasks import LabelTask
from reprlab.routing.training_rows import TrainingRows

BUDGETS, DRAWS = (1, 5, 20), 3
# A larger draw would take minutes, and is hardly "few".
MAX_ROWS = 4000


def _metric(budget: int) -> Metric:
    definition = f"The accuracy of the router if it is given {budget} of each class's labels."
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
    """Record the accuracy at each budget of labels.

    Every model gets the same three draws, and the classifier that so few labels would give in use.
    """
    if assessment.model.saw_labels:
        assessment.skipped["few_labels"] = "the model was trained on all the labels"
        return
    if not assessment.corpus.train.label_columns:
        return
    if not (labelled := next(label_columns(assessment, "few_labels"), None)):
        return
    rng, gold = np.random.default_rng(assessment.protocol.seed), labelled.gold
    train = assessment.splits["train"]
    training = TrainingRows(
        assessment.model, LabelTask.of(train, labelled.column), train, assessment.vectors("train"), len(train)
    )
    rows = {split: assessment.vectors(split)[chosen] for split, chosen in labelled.rows.items()}
    # A class that only `classes` names may stand among the others, so the columns are matched by name.
    places = {name: place for place, name in enumerate(labelled.classes)}
    columns = np.array([places.get(name, -1) for name in training.classes])
    targets = training.labels[training.labelled]
    members = np.split((by_class := targets.tocsc()).indices, by_class.indptr[1:-1])
    shuffles = [[rng.permutation(class_rows) for class_rows in members] for _ in range(DRAWS)]
    for budget in BUDGETS:
        draws = [np.unique(np.concatenate([order[:budget] for order in orders])) for orders in shuffles]
        if len(draws[0]) > MAX_ROWS:
            assessment.skipped[f"few_labels_{budget}"] = f"that is more than {MAX_ROWS:,} rows"
            continue
        fitted = [fit_few(training.at(training.labelled[draw]), training.names, None) for draw in draws]
        for split in labelled.held_out:
            guesses = [columns[classifier.logits(rows[split]).argmax(axis=1)] for classifier in fitted]
            correct = np.array(
                [gold[split][np.arange(len(guess)), guess] * (guess >= 0) for guess in guesses]
            )
            assessment.keep_mean(
                split, f"few_labels_{budget}", correct.mean(axis=0, dtype=float), labelled.rows[split]
            )
            # Intervals add this to the sampling error of the documents.
            assessment.metrics[split][f"few_labels_{budget}_error"] = float(
                correct.mean(axis=1).std(ddof=1) / DRAWS**0.5
            )
