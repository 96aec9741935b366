"""Whether a classifier's confidences can be trusted, and how much it can answer at a precision of 95%."""

import numpy as np

from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.labelled import LabelColumn, label_columns
from reprlab.evaluation.probing import router_under_test
from reprlab.evaluation.task import SHARE, Metric, task
from reprlab.metrics import calibration, promise
from reprlab.models.capabilities import Vectors

PRECISION = 0.95
CURVE_POINTS = 50


@task(
    needs=Vectors,
    order=10,
    after=("classification",),
    calibration_gap=Metric(
        "Calibration error",
        sign=-1,
        headline=False,
        definition="How far the classifier's confidence lies from how often it is right, on average.",
        scores=("confidence", "accuracy"),
        formula=calibration.calibration_error,
        per_label_column=True,
        limits=SHARE,
    ),
    coverage_at_95=Metric(
        "Coverage at 95%",
        headline=False,
        definition="The share of documents for which validation alone can promise a precision of 95%.",
        scores=("coverage_at_95",),
        per_label_column=True,
        limits=SHARE,
    ),
    precision_at_95=Metric(
        "Precision at 95%",
        headline=False,
        definition="The share of those documents that are labelled right.",
        scores=("precision_at_95",),
        per_label_column=True,
        limits=SHARE,
    ),
)
def measure(assessment: Assessment) -> None:
    """The temperature and the threshold are chosen on validation, so test shows what they really reach."""
    for labelled in label_columns(assessment, "classification"):
        suffix = labelled.suffix
        if "validation" not in labelled.rows or not (found := _confidences(assessment, labelled)):
            continue
        right = {s: assessment.per_example[s][f"accuracy{suffix}"][labelled.rows[s]] for s in found}
        held = promise.promised(promise.tally(found["validation"], right["validation"]), PRECISION)
        threshold = np.inf if held is None else held[promise.THRESHOLD]
        for split, confidence in found.items():
            rows, answered = labelled.rows[split], confidence >= threshold
            assessment.keep_scores(split, f"confidence{suffix}", rows, confidence)
            error = calibration.calibration_error(confidence, right[split])
            assessment.metrics[split][f"calibration_gap{suffix}"] = float(error)
            assessment.keep_mean(split, f"coverage_at_95{suffix}", answered.astype(float), rows)
            if answered.any():
                assessment.keep_mean(
                    split, f"precision_at_95{suffix}", right[split][answered], rows[answered]
                )
        if not suffix and "test" in found:
            curve = calibration.precision_curve(found["test"], right["test"])
            places = np.unique(np.linspace(0, len(curve) - 1, CURVE_POINTS + 1).astype(int)[1:])
            assessment.details["coverage_curve"] = curve[places, 1:].round(4).tolist()


def _confidences(assessment: Assessment, labelled: LabelColumn) -> dict[str, np.ndarray]:
    """Return, by split, the confidence of each labelled row's prediction, if the model gives one."""
    router = router_under_test(assessment)
    if not router or not (task := next((t for t in router.tasks if t.column == labelled.column), None)):
        return {}
    found = {}
    for split in labelled.held_out:
        probabilities = router.probabilities(assessment.vectors(split))[task.column][labelled.rows[split]]
        found[split] = calibration.decide(probabilities, task.several)[1]
    return found
