"""How far a model misdates documents, beside always guessing the training documents' median slice."""

import numpy as np

from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.task import POSITIVE, Metric, task
from reprlab.models.capabilities import Dating


@task(
    needs=Dating,
    order=8,
    date_error=Metric(
        "Date error",
        sign=-1,
        digits=2,
        definition="How far the predicted time of a document lies from its true one, on average.",
        scores=("date_error",),
        column=2,
        limits=POSITIVE,
    ),
)
def measure(assessment: Assessment) -> None:
    """Record the mean error, if the corpus has a time column."""
    model = assessment.model.require(Dating)
    if "time" not in assessment.corpus.train.extras:
        return
    if assessment.corpus.is_split_by_time:
        assessment.skipped["dating"] = "the held-out rows are the latest; set the corpus's `draw: random`"
        return
    median = np.quantile(assessment.corpus.train.extra("time"), 0.5, method="lower")
    for name, split in assessment.held_out.items():
        times = np.array(split.extra("time"))
        assessment.keep_mean(name, "date_error", np.abs(model.dates(model.view_split(split)) - times))
        assessment.metrics[name]["date_error_of_median"] = float(np.abs(median - times).mean())
