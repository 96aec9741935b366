"""One trial of a sweep: train with some options changed, and score on validation. It has no test split."""

from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from pipeline.tuning import search
from reprlab.data.corpus import Corpus, Split
from reprlab.errors import InputError
from reprlab.evaluation import assess
from reprlab.evaluation.catalogue import TASKS, find_metric
from reprlab.evaluation.cross_validation import choosing_score
from reprlab.evaluation.settings import EvaluationSettings
from reprlab.files import read_json, write_json
from reprlab.models.base import Context, Model
from reprlab.models.building import fit_in_context
from reprlab.topics.reading import read_topics
from stages import train
from stages.planning.planned import read_plan
from stages.workspace import HERE, Job

Curve = list[tuple[int, float]]
# A trial is scored after these twelfths of its epochs.
CHECKS = (4, 6, 9)


class _Pruned(Exception):
    """Stops the training of a trial that is behind the others."""


def run(request_file: str, result_file: str) -> None:
    """Run the trial that `request_file` describes, and write its outcome to `result_file`."""
    request, curve, scores = read_json(Path(request_file)), Curve(), Curve()
    try:
        metrics = _score(request, curve, scores)
    except _Pruned:
        outcome: dict[str, Any] = {"state": "pruned"}
    except InputError as error:  # options that clash, or that diverge
        if not request["changes"]:
            raise
        outcome = {"state": "failed", "error": str(error)}
    else:
        if (metric := request["metric"]) not in metrics:
            raise InputError(f"sweep.metric: {request['run']} has no validation {metric}.")
        outcome = {
            "state": "complete",
            "metrics": metrics,
            "objective": -find_metric(metric).sign * choosing_score(metrics, metric),
        }
    write_json(
        Path(result_file), {"changes": request["changes"], "curve": curve, "scores": scores, **outcome}
    )


def _score(request: dict[str, Any], curve: Curve, scores: Curve) -> dict[str, float]:
    """Train the trial, and return its validation metrics. `curve` and `scores` are filled on the way."""
    job, plan = Job(request["run"]), read_plan("train", request["run"])
    metric = find_metric(request["metric"])
    options, steps, training = plan["options"] | request["changes"], count(1), list[Model]()
    # The loss is no guide: the settings that retrieve best often have the worst.
    earlier = [trial | {"curve": trial.get("scores", [])} for trial in request["earlier"]]
    watched = search.watched_trial(earlier, 0)
    checks = {max(1, options.get("epochs", 0) * twelfths // 12): twelfths for twelfths in CHECKS}
    corpus = Corpus.load(HERE.corpora / plan["corpus"])
    corpus = replace(corpus, test=Split(corpus.train.items[:0], {}), report={})
    skipped_tasks = [
        name for name in TASKS if name != metric.measure and name not in TASKS[metric.measure].after
    ]
    protocol = EvaluationSettings(**read_plan("evaluate")["protocol"] | {"skip": skipped_tasks})

    def validation(model: Model) -> dict[str, float]:
        model.readout = read_topics(model, corpus) if metric.measure in ("topics", "coherence") else None
        return assess(model, corpus, protocol, ("validation",)).metrics["validation"]

    def on_epoch(row: dict[str, Any]) -> None:
        step = next(steps)
        if "validation_loss" in row:
            curve.append((step, row["validation_loss"]))
        if request["prune"] and training and step in checks and step < options["epochs"]:
            if request["metric"] in (metrics := validation(training[0])):
                value = choosing_score(metrics, request["metric"])
                scores.append((checks[step], -metric.sign * value))
                watched.report(-metric.sign * value, checks[step])
            if watched.should_prune():
                raise _Pruned

    # Counted anew, since a trial may change the window.
    inputs = train.inputs(job, plan | {"cooccurrence": False})
    context = Context(plan["seed"], **inputs, on_epoch=on_epoch, on_start=training.append)
    return validation(fit_in_context(plan["model"], corpus, options, context))
