"""Class probabilities for held-out rows: a model's own, or those of a probe that is fitted once."""

import numpy as np
from scipy.sparse import csr_array, vstack

from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.cross_validation import Folds, folds_of
from reprlab.evaluation.labelled import LabelColumn
from reprlab.metrics import calibration
from reprlab.metrics.probe import Probe, fit_probe, fit_probes
from reprlab.models.capabilities import Prediction, Probabilities


def out_of_fold(assessment: Assessment, labelled: LabelColumn) -> tuple[Folds, csr_array, float] | None:
    """Where validation is too small, return the folds, the probes' labels for them, and the best strength."""
    if (key := f"folds of {labelled.column}") not in assessment.shared:
        assessment.shared[key] = None
        if folds := folds_of(assessment, labelled):
            probes, strength = fit_probes(folds.seen, assessment.protocol.probe_strengths, folds.asked)
            predicted = [probe(vectors) for probe, (vectors, _) in zip(probes, folds.asked, strict=True)]
            assessment.shared[key] = folds, vstack(predicted, "csr"), strength
    return assessment.shared[key]


def fitted_probe(assessment: Assessment, labelled: LabelColumn) -> Probe:
    """Return the probe for a `labelled` column, with its strength chosen on validation."""
    if (key := f"probe on {labelled.column}") not in assessment.shared:
        vectors, gold = (lambda split: assessment.vectors(split)[labelled.rows[split]]), labelled.gold
        held_out = (vectors("validation"), gold["validation"]) if "validation" in gold else None
        found = out_of_fold(assessment, labelled)
        strengths = [found[2]] if found else assessment.protocol.probe_strengths
        probe, strength = fit_probe(vectors("train"), gold["train"], strengths, held_out)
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
