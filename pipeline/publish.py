"""The publish stage: log to MLflow each current result that it lacks, then show the leaderboard.

A run is known by its fingerprint, so publishing twice adds nothing, and a publish that was cut off is
completed by the next.
"""

import re
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pipeline import leaderboard, provenance, run_files, tracking
from pipeline.records import Record, current_records
from reprlab.files import read_json

# The corpus settings that decide whether two runs compare.
CORPUS_PARAMETERS = ("vocabulary_size", "counts", "tokenizer", "min_count")


def run() -> None:
    records, missing = current_records()
    leaderboard.show(records)
    if missing:
        print(f"No current result, so not ranked: {', '.join(missing)}")
    print(f"Logged {publish(records)} new runs to MLflow; `reprlab ui` shows them.")


def publish(records: Sequence[Record]) -> int:
    logged = 0
    with tracking.store() as client:
        corpora = dict.fromkeys(record.plan["corpus"] for record in records)
        experiments = {corpus: tracking.experiment_id(client, corpus) for corpus in corpora}
        existing = {
            k: v for id_ in experiments.values() for k, v in tracking.runs_by_fingerprint(client, id_).items()
        }
        run_ids: dict[str, str] = {}
        for record in records:
            found = existing.get(record.fingerprint)
            if found is None:
                experiment = experiments[record.plan["corpus"]]
                found = client.create_run(experiment, run_name=record.job.run, tags=_tags(record))
            if found.info.status != "FINISHED":
                _log(client, found.info.run_id, record, run_ids)
                logged += 1
            run_ids[record.job.run] = found.info.run_id
    return logged


def _tags(record: Record) -> dict[str, str]:
    return {
        "reprlab.format_version": str(tracking.FORMAT_VERSION),
        "reprlab.fingerprint": record.fingerprint,
        "reprlab.code_hash": record.plan["code"],
        "reprlab.data_hash": record.lineage["data_hash"],
        "mlflow.source.name": "reprlab",
        **provenance.tags(),
    }


def _log(client: Any, run_id: str, record: Record, run_ids: Mapping[str, str]) -> None:
    from mlflow.entities import Metric, Param, RunTag

    history = read_json(record.job.model / "history.json")
    tags = {
        f"reprlab.{key}_run_id": run_ids.get(parent, "") for key, parent in record.plan["parents"].items()
    }
    tags["reprlab.model_hash"] = record.lineage["model_hash"]
    if kind := record.summary.get("likelihood_kind"):
        tags["reprlab.likelihood_kind"] = kind
    now = int(time.time() * 1000)
    points = list(_metrics(record, history))
    there = client.get_run(run_id).data.metrics
    done = {(key, point.step) for key in there for point in client.get_metric_history(run_id, key)}
    client.log_batch(
        run_id,
        metrics=[Metric(key, value, now, step) for key, value, step in points if (key, step) not in done],
        params=[Param(key, value) for key, value in _parameters(record).items()],
        tags=[RunTag(key, value) for key, value in tags.items()],
    )
    with tempfile.TemporaryDirectory() as folder:
        run_files.write(record, history, Path(folder))
        client.log_artifacts(run_id, folder)
    client.set_terminated(run_id)


def _parameters(record: Record) -> dict[str, str]:
    """Flat, and under the same name for every model, so that the UI lines them up."""

    def flat(value: Any) -> str:
        if isinstance(value, list | dict):
            return "-".join(
                flat(part)
                for part in (value.values() if isinstance(value, dict) else value)
                if part is not None
            )
        return "none" if value is None else str(value)

    plan = record.plan
    values = {key: plan[key] for key in ("model", "corpus", "seed")} | plan["options"]
    values |= {"prior": None, "init_from": None} | plan["parents"]
    values |= {f"corpus_{key}": record.recipe["options"][key] for key in CORPUS_PARAMETERS}
    return {key: flat(value) for key, value in values.items()}


def _metrics(record: Record, history: list[dict[str, Any]]) -> Iterator[tuple[str, float, int]]:
    for split, scores in record.metrics.items():
        for name, value in scores.items():
            yield re.sub(r"[^\w-]", "_", f"{split}_{name}"), value, 0
    # The last phase's curves have the plain names, which all models share.
    for row in history:
        prefix = "" if row["phase"] == history[-1]["phase"] else f"{row['phase']}/"
        for key in ("train_loss", "validation_loss"):
            if key in row:
                yield prefix + key, row[key], row["epoch"]
