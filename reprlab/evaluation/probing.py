"""What labels a run's held-out rows: the model's own head, or else a probe that is fitted once."""

from typing import Any

from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.labelled import label_columns
from reprlab.models.capabilities import Prediction
from reprlab.models.predicting import label_task
from reprlab.routing.heads import unfitted_probe
from reprlab.routing.probe import ProbeModel


def predictor(assessment: Assessment, split: str) -> tuple[Any, Any]:
    """Return the model that predicts labels, and the rows of a `split` as that model reads them."""
    if isinstance(model := assessment.model, Prediction) and not model.metadata.get("every_label"):
        return model, model.view_split(assessment.splits[split])
    return fitted_probe(assessment), assessment.vectors(split)


def fitted_probe(assessment: Assessment) -> ProbeModel:
    """Return the probe for every label column that can be scored.

    It is kept as `assessment.shared["probe"]`, and what its `learn` returned as `shared["out of fold"]`.
    """
    if "probe" in assessment.shared:
        return assessment.shared["probe"]
    model = assessment.model
    strengths = (
        model.options.strengths if isinstance(model, ProbeModel) else assessment.protocol.probe_strengths
    )
    probe = unfitted_probe(model, strengths)
    columns, train = list(label_columns(assessment, "classification")), assessment.splits["train"]
    vectors = assessment.vectors("train")
    if validation := assessment.held_out.get("validation"):
        splits = (train, validation, [vectors, assessment.vectors("validation")])
    else:
        splits = (train, train.sample(0, 0), [vectors, vectors[:0]])
    found = probe.learn([label_task(train, labelled.column) for labelled in columns], *splits)
    assessment.shared |= {"probe": probe, "out of fold": found}
    for place, labelled in enumerate(columns):
        assessment.details[f"probe_strength{labelled.suffix}"] = probe.metadata["strengths"][place]
        if not probe.metadata["converged"][place]:
            assessment.warn(f"The probe on {labelled.column} did not converge, so its scores may be too low.")
    return probe
