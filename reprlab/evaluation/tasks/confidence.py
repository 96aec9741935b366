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
    """Record the calibration error, and the coverage and precision at the threshold for 95%.

    The temperature and the threshold are chosen on validation, so test shows what they really reach.
    """
    for labelled in label_columns(assessment, "classification"):
        suffix = labelled.suffix
        if "validation" not in labelled.rows or not (confidences := _confidences(assessment, labelled)):
            continue
        correct = {s: assessment.per_example[s][f"accuracy{suffix}"][labelled.rows[s]] for s in confidences}
        promised = promise.promised(
            promise.tally(confidences["validation"], correct["validation"]), PRECISION
        )
        threshold = np.inf if promised is None else promised[promise.THRESHOLD]
        for split, confidence in confidences.items():
            rows, answered = labelled.rows[split], confidence >= threshold
            assessment.keep_scores(split, f"confidence{suffix}", rows, confidence)
            error = calibration.calibration_error(confidence, correct[split])
            assessment.metrics[split][f"calibration_gap{suffix}"] = float(error)
            if promised is not None:  # the router in use has more rows to go by, so a 0 would mislead
                assessment.keep_mean(split, f"coverage_at_95{suffix}", answered.astype(float), rows)
            if answered.any():
                assessment.keep_mean(
                    split, f"precision_at_95{suffix}", correct[split][answered], rows[answered]
                )
        if not suffix and "test" in confidences:
            curve = calibration.precision_curve(confidences["test"], correct["test"])
            places = np.unique(np.linspace(0, len(curve) - 1, CURVE_POINTS + 1).astype(int)[1:])
            assessment.details["coverage_curve"] = curve[places, 1:].round(4).tolist()


def _confidences(assessment: Assessment, labelled: LabelColumn) -> dict[str, np.ndarray]:
    """Return, by split, the confidence of each labelled row's prediction, if the model gives one."""
    router = router_under_test(assessment)
    columns = [column for column in router.columns if column.task.column == labelled.column] if router else []
    if not router or not columns:
        return {}
    confidences = {}
    for split in labelled.held_out:
        probabilities = router.probabilities(assessment.vectors(split))[labelled.column][labelled.rows[split]]
        confidences[split] = columns[0].guess(probabilities)[1]
    return confidences
