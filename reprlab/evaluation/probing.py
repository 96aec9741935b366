"""What labels a run's held-out rows: the model itself, or else a router that is fitted on its vectors."""

from dataclasses import asdict
from typing import Any

from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.labelled import label_columns
from reprlab.models.capabilities import Prediction
from reprlab.routing.fitting import fit_to_training
from reprlab.routing.probe import Probe
from reprlab.routing.router import Router
from reprlab.routing.tasks import LabelTask


def predictions(assessment: Assessment, split: str) -> dict[str, list[list[str]]]:
    """Return, for each label column, the likeliest labels of each row of a `split`."""
    model: Any = assessment.model
    if _predicts_fairly(assessment):
        return model.predictions(model.view_split(assessment.splits[split]))
    return scored_router(assessment).guesses(assessment.vectors(split))


def router_under_test(assessment: Assessment) -> Router | None:
    """Return the router behind `predictions`, or None for a model that predicts without one."""
    if not _predicts_fairly(assessment):
        return scored_router(assessment)
    return getattr(assessment.model, "router", None)


def scored_router(assessment: Assessment) -> Router:
    """Return the router of every label column that can be scored, fitted to the training split.

    It is kept as `assessment.shared["router"]`, and its cross-validated labels as `shared["out of fold"]`.
    """
    if "router" in assessment.shared:
        return assessment.shared["router"]
    model, train = assessment.model, assessment.splits["train"]
    strengths = model.options.strengths if isinstance(model, Probe) else assessment.protocol.probe_strengths
    columns, vectors = list(label_columns(assessment, "classification")), [assessment.vectors("train")]
    validation = assessment.held_out.get("validation") or train.sample(0, 0)
    vectors.append(assessment.vectors("validation") if len(validation) else vectors[0][:0])
    tasks = [LabelTask.of(train, labelled.column) for labelled in columns]
    router, out_of_fold = fit_to_training(model, tasks, (train, validation), vectors, strengths)
    assessment.shared |= {"router": router, "out of fold": out_of_fold}
    for labelled, column in zip(columns, router.columns, strict=True):
        assessment.details[f"probe_strength{labelled.suffix}"] = column.views[0].strength
        if len(column.views) > 1:
            assessment.details[f"views{labelled.suffix}"] = list(map(asdict, column.views))
        if not column.classifier.converged:
            assessment.warn(f"The probe on {labelled.column} did not converge, so its scores may be too low.")
    return router


def _predicts_fairly(assessment: Assessment) -> bool:
    """Return whether the model predicts labels itself, and has learned none from a held-out row."""
    model = assessment.model
    has_seen_all = isinstance(model, Probe) and model.router.out_of_fold is not None
    return isinstance(model, Prediction) and not has_seen_all
