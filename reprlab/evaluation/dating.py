"""How far a model misdates documents, beside always guessing the training documents' median slice."""

import numpy as np

from reprlab.evaluation.assessment import Assessment
from reprlab.models.capabilities import Dating


def measure(assessment: Assessment) -> None:
    model = assessment.model
    if not isinstance(model, Dating) or "time" not in assessment.corpus.train.extras:
        return
    median = np.quantile(assessment.corpus.train.extra("time"), 0.5, method="lower")
    for name, split in assessment.held_out.items():
        times = np.array(split.extra("time"))
        errors = np.abs(model.dates(model.view_split(split)) - times)
        assessment.keep_scores(name, "date_error", np.arange(len(split)), errors)
        assessment.metrics[name]["date_error"] = float(errors.mean())
        assessment.metrics[name]["date_error_of_median"] = float(np.abs(median - times).mean())
