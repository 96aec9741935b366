"""One trial of a sweep: train with some options changed, and score on validation. It has no test split."""

from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from pipeline.tuning import search
from reprlab.data.corpus import Corpus, Split
from reprlab.errors import InputError
from reprlab.evaluation import MEASURES, assess
from reprlab.evaluation.catalogue import find_metric
from reprlab.evaluation.settings import EvaluationSettings
from reprlab.files import read_json, write_json
from reprlab.fitting import fit_in_context
from reprlab.models.base import Context
from stages import paths, train
from stages.paths import Job
from stages.planning.planned import read_plan


class _Pruned(Exception):
    pass


def run(request_file: str, result_file: str) -> None:
    request, curve = read_json(Path(request_file)), list[tuple[int, float]]()
    try:
        metrics = _score(request, curve)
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
            "objective": -find_metric(metric).sign * metrics[metric],
        }
    write_json(Path(result_file), {"changes": request["changes"], "curve": curve, **outcome})


def _score(request: dict[str, Any], curve: list[tuple[int, float]]) -> dict[str, float]:
    job, plan = Job(request["run"]), read_plan("train", request["run"])
    options, steps = plan["options"] | request["changes"], count(1)
    watched = search.watched_trial(request["earlier"], options.get("epochs", 0))

    def on_epoch(row: dict[str, Any]) -> None:
        step = next(steps)
        if "validation_loss" in row:
            curve.append((step, row["validation_loss"]))
            watched.report(row["validation_loss"], step)
            if request["prune"] and step != options.get("epochs") and watched.should_prune():
                raise _Pruned

    corpus = Corpus.load(paths.CORPORA / plan["corpus"])
    corpus = replace(corpus, test=Split(corpus.train.items[:0], {}), report={})
    # Counted anew, since a trial may change the window.
    inputs = train.inputs(job, plan | {"cooccurrence": False})
    model = fit_in_context(plan["model"], corpus, options, Context(plan["seed"], **inputs, on_epoch=on_epoch))
    others = [name for name in MEASURES if name != find_metric(request["metric"]).measure]
    protocol = EvaluationSettings(**read_plan("evaluate")["protocol"] | {"skip": others})
    return assess(model, corpus, protocol, ("validation",)).metrics["validation"]
