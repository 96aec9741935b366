"""What an MLflow run holds. Logging any part twice adds nothing."""

import json
import re
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pipeline.records import Planned, Record
from pipeline.tracking import provenance, pyfunc, run_files, stores
from reprlab.evaluation.catalogue import METRICS
from reprlab.files import read_json
from stages.workspace import HERE

FINGERPRINT = "reprlab.fingerprint"
ROUTER_RECORD = "learned/routing.json"
# The corpus settings that decide whether two runs compare.
CORPUS_PARAMETERS = ("vocabulary_size", "counts", "tokenizer", "min_count")

Point = tuple[str, float, int]


def open_run(runs: stores.Runs, planned: Planned) -> Any:
    """Return the MLflow run of a `planned` training, and create it if there is none."""
    tags = {
        "reprlab.code_hash": planned.plan["code"],
        "reprlab.data_hash": planned.lineage["data_hash"],
        "reprlab.workspace": stores.workspace_id(),
    }
    return runs.ensure(planned.fingerprint, planned.job.name, tags | provenance.tags())


def log(
    client: Any, run_id: str, points: Iterable[Point], parameters: Mapping[str, Any], tags: Mapping[str, Any]
) -> None:
    """Log metric `points`, `parameters` and `tags` to a run, in one batch."""
    from mlflow.entities import Metric, Param, RunTag

    now = int(time.time() * 1000)
    # A parameter can never change. Two settings may well give one result, and then the first stands.
    logged = client.get_run(run_id).data.params if parameters else {}
    client.log_batch(
        run_id,
        metrics=[Metric(re.sub(r"[^\w/-]", "_", key), value, now, step) for key, value, step in points],
        params=[Param(key, value) for key, value in flattened(parameters).items() if key not in logged],
        tags=[RunTag(key, str(value)) for key, value in tags.items()],
    )


def unlogged(client: Any, run_id: str, points: Iterable[Point]) -> list[Point]:
    """Return those of `points` that the run does not have yet."""
    logged_keys = client.get_run(run_id).data.metrics
    done = {(key, point.step) for key in logged_keys for point in client.get_metric_history(run_id, key)}
    return [(key, value, step) for key, value, step in points if (key, step) not in done]


def complete(client: Any, run_id: str, record: Record, run_ids: Mapping[str, str]) -> None:
    """Log a record's scores, parameters, files and model to its run, and mark that as finished."""
    history, costs = read_json(record.job.model / "history.json"), record.costs
    tags = {f"reprlab.{key}_run_id": run_ids.get(run, "") for key, run in record.plan["parents"].items()}
    tags |= {f"reprlab.{key}": costs[key] for key in ("threads", "processor") if key in costs}
    tags["reprlab.model_hash"] = record.lineage["model_hash"]
    if kind := record.summary.get("likelihood_kind"):
        tags["reprlab.likelihood_kind"] = kind
    points = [(f"{split}_{k}", v, 0) for split, scores in record.metrics.items() for k, v in scores.items()]
    points += [(key, costs[key], 0) for key in ("train_seconds", "peak_memory_mb") if key in costs]
    points += curves(history)
    if len({row["phase"] for row in history}) > 1:
        points += [
            (f"{row['phase']}/{key}", row[key], row["epoch"])
            for row in history
            for key in row
            if "loss" in key
        ]
    log(client, run_id, unlogged(client, run_id, points), parameters(record), tags)
    with tempfile.TemporaryDirectory() as folder, stores.transferring():
        run_files.write(record, history, Path(folder))
        client.log_artifacts(run_id, folder)
    log_model(client, run_id, record)
    client.set_terminated(run_id)


def log_model(client: Any, run_id: str, record: Record) -> None:
    """Log a record's model as the artifact `model`, if it can take new input."""
    if record.summary["encodes_new_input"]:
        pyfunc.log(client, run_id, "model", record.job.model, record.summary.get("vector_width"))


def log_router(client: Any, run_id: str, record: Record) -> None:
    """Log a record's model with its router as the artifact `router`, unless the run has that already.

    What it has learned from goes with it, so that whoever registers it gives it a fair contest.
    """
    from pipeline.trained import TrainedRun
    from reprlab.evaluation.contest import Entrant

    if client.list_artifacts(run_id, "router"):
        return
    run = TrainedRun.of(record.job)
    client.log_text(run_id, json.dumps(Entrant.of(run.routing_model(), run.corpus()).record()), ROUTER_RECORD)
    with tempfile.TemporaryDirectory() as scratch:
        pyfunc.log(
            client, run_id, "router", saved_router(record, Path(scratch)), record.summary.get("vector_width")
        )


def saved_router(record: Record, scratch: Path) -> Path:
    """Save a record's model with its router in the folder `scratch`, and return where."""
    from pipeline.trained import TrainedRun

    TrainedRun.of(record.job).routing_model().save(scratch / "router")
    return scratch / "router"


def split_sizes(record: Record) -> dict[str, int]:
    """Return the number of rows in each split of a record's corpus."""
    return {split: counts["rows"] for split, counts in data_report(record)["splits"].items()}


def data_report(record: Record) -> dict[str, Any]:
    """Return the data report of a record's corpus."""
    return read_json(HERE.corpora / record.plan["corpus"] / "report.json")


def main_scores(record: Record) -> dict[str, float]:
    """Return the scores that the leaderboard has columns for, under their names in MLflow."""
    return {
        f"{split}_{name}": value
        for split, scores in record.metrics.items()
        for name, value in scores.items()
        if name in METRICS and METRICS[name].headline
    }


def curves(history: list[dict[str, Any]]) -> Iterator[Point]:
    """Return the losses in the first phase of a `history`.

    Later phases have other scales, and their own names.
    """
    first = (row for row in history if row["phase"] == history[0]["phase"])
    return ((key, row[key], row["epoch"]) for row in first for key in row if "loss" in key)


def parameters(planned: Planned) -> dict[str, Any]:
    """Return a job's settings, under the same names for every model, so that the UI lines them up."""
    plan = planned.plan
    values = {key: plan[key] for key in ("model", "corpus", "seed")} | plan["options"]
    values |= {"prior": None, "init_from": None} | plan["parents"]
    values |= planned.summary.get("chosen", {}) if isinstance(planned, Record) else {}
    return values | {f"corpus_{key}": planned.recipe["options"][key] for key in CORPUS_PARAMETERS}


def flattened(values: Mapping[str, Any]) -> dict[str, str]:
    """Return each of `values` as text. What is nested also gets its own key, such as `views.0.hidden`."""
    flat = {}
    for key, value in values.items():
        flat[key] = _as_text(value)
        entries = value if isinstance(value, list) and any(isinstance(item, dict) for item in value) else []
        inner = value if isinstance(value, dict) and "model" in value else dict(enumerate(entries))
        flat |= flattened({f"{key}.{name}": item for name, item in inner.items()})
    return flat


def _as_text(value: Any) -> str:
    if isinstance(value, dict) and "model" in value:  # a view
        options = (
            f"{key}={_as_text(inner)}" for key, inner in value.items() if key != "model" and inner is not None
        )
        return f"{value['model']}({', '.join(options)})"
    if isinstance(value, dict):  # a file
        return "-".join(part for part in value.values() if isinstance(part, str))
    if isinstance(value, list):
        return "-".join(map(_as_text, value))
    return "none" if value is None else str(value)
