"""Class probabilities for held-out rows: a model's own, or those of a probe that is fitted once."""

import numpy as np

from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.labelled import LabelColumn
from reprlab.metrics import calibration
from reprlab.metrics.probe import Probe, fit_probe
from reprlab.models.capabilities import Prediction, Probabilities


def fitted_probe(assessment: Assessment, labelled: LabelColumn) -> Probe:
    """Return the probe for a `labelled` column, with its strength chosen on validation."""
    if (key := f"probe on {labelled.column}") not in assessment.shared:
        vectors, gold = (lambda split: assessment.vectors(split)[labelled.rows[split]]), labelled.gold
        held_out = (vectors("validation"), gold["validation"]) if "validation" in gold else None
        probe, strength = fit_probe(
            vectors("train"), gold["train"], assessment.protocol.probe_strengths, held_out
        )
        assessment.shared[key], assessment.details[f"probe_strength{labelled.suffix}"] = probe, strength
        if not probe.converged:
            assessment.warn(f"The probe on {labelled.column} did not converge, so its scores may be too low.")
    return assessment.shared[key]


def confidences(assessment: Assessment, labelled: LabelColumn) -> dict[str, np.ndarray]:
    """Return, by split, the calibrated confidence of each labelled row's prediction, if there is one."""
    model = assessment.model
    if isinstance(model, Probabilities):
        several = {task["column"]: task["several"] for task in model.metadata["tasks"]}
        if labelled.column not in several:
            return {}
        views = {split: model.view_split(assessment.splits[split]) for split in labelled.held_out}
        chances = {
            s: model.class_probabilities(v)[labelled.column][labelled.rows[s]] for s, v in views.items()
        }
        return {
            split: calibration.decide(rows, several[labelled.column])[1] for split, rows in chances.items()
        }
    if isinstance(model, Prediction):
        return {}
    probe = fitted_probe(assessment, labelled)
    logits = {
        split: probe.logits(assessment.vectors(split)[labelled.rows[split]]) for split in labelled.held_out
    }
    gold = labelled.gold["validation"].astype(bool).toarray()
    temperature = calibration.fit_temperature(logits["validation"], gold, probe.several)
    chances = {
        split: calibration.probabilities(rows, temperature, probe.several) for split, rows in logits.items()
    }
    return {split: calibration.decide(rows, probe.several)[1] for split, rows in chances.items()}
