"""Results that are not the workspace's current ones: an MLflow run's, or those of a DVC experiment."""

import json
import re
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from pipeline.records import RESULTS_VERSION, Record, by_run, current_records
from pipeline.report.experiments import Experiment
from pipeline.tracking import logging_runs, stores
from reprlab.errors import InputError, suggest
from reprlab.files import read_json, read_versioned
from stages.workspace import HERE, Job

WORKSPACE = "workspace"


def find_records(name: str, other: str, scratch: Path) -> list[Record]:
    """Find the results, one per seed, that a name stands for.

    Args:
        name: A run of this workspace, an MLflow run's id, or `EXPERIMENT:RUN` for a DVC experiment or a git
            revision. A bare experiment means its run of the same name as `other`'s.
        other: What it is compared with.
        scratch: A folder for the files that are fetched.
    """
    HERE.require()
    current = by_run(current_records()[0]) if HERE.plan("report").exists() else {}
    if name in current:
        return current[name]
    if re.fullmatch(r"[0-9a-f]{32}", name):
        current_results = [record for records in current.values() for record in records]
        return [_from_mlflow(name, current_results, Path(mkdtemp(dir=scratch)))]
    revision, _, run = name.partition(":")
    other_run = other.rpartition(":")[2] if ":" in other or other in current else ""
    if records := _from_dvc(revision, run or other_run, scratch):
        return records
    raise InputError(
        f"No run called {name!r} has a current result, and no DVC experiment has that name. "
        f"{suggest(name, current)}"
    )


def _from_mlflow(run_id: str, current: list[Record], folder: Path) -> Record:
    from mlflow.exceptions import MlflowException

    with stores.store() as client:
        try:
            fingerprint = client.get_run(run_id).data.tags.get(logging_runs.FINGERPRINT)
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            raise InputError(f"MLflow has no run {run_id}.") from None
        if same := [record for record in current if record.fingerprint == fingerprint]:
            return same[0]
        files = [
            file.path for file in client.list_artifacts(run_id) if file.path.endswith((".json", ".parquet"))
        ]
        if "metrics.json" not in files:
            raise InputError(
                f"The MLflow run {run_id} holds no scores of single documents, which a paired test needs."
            )
        for file in files:
            client.download_artifacts(run_id, file, str(folder))
    lineage = read_json(folder / "lineage.json")
    summary = read_versioned(folder / "summary.json", "result", RESULTS_VERSION)
    metrics = read_json(folder / "metrics.json")
    return Record(Job(lineage["run"]), lineage, lineage["corpus"], "", metrics, summary, folder)


def _from_dvc(revision: str, run: str, scratch: Path) -> list[Record]:
    if not (files := _files_of(revision)):
        return []
    jobs = json.loads(files.read_text(_from_root(HERE.plan("report"))))["jobs"]
    if not (wanted := [Job(name) for name in jobs if Job(name).run == run]):
        raise InputError(f"Name a run of {revision}, as in {revision}:{jobs[0]}. {suggest(run, jobs)}")
    if not (records := [record for job in wanted if (record := _fetched(files, job, scratch))]):
        raise InputError(f"{revision} has no result of {run} in DVC's cache or on its remote.")
    return records


def find_experiment(name: str, scratch: Path) -> Experiment | None:
    """Return all results of a DVC experiment or git revision, or of `workspace`. None if `name` is none."""
    HERE.require()
    if not HERE.plan("report").exists():
        runs = {}
    elif name in (runs := by_run(current_records()[0])):
        return None
    if name == WORKSPACE:
        return Experiment(name, runs, read_json(HERE.plan("evaluate")) if runs else {}, Path.read_bytes)
    if ":" in name or not (files := _files_of(name)):
        return None

    def read(path: Path) -> bytes:
        return files.read_bytes(_from_root(path))

    jobs = map(Job, json.loads(read(HERE.plan("report")))["jobs"])
    records = [record for job in jobs if (record := _fetched(files, job, scratch))]
    return Experiment(name, by_run(records), json.loads(read(HERE.plan("evaluate"))), read)


def _files_of(revision: str) -> Any:
    """Return the files of a `revision` that has results, or None."""
    from dvc.api import DVCFileSystem
    from dvc.exceptions import DvcException
    from scmrepo.exceptions import SCMError

    with suppress(DvcException, SCMError, NotImplementedError, AssertionError, FileNotFoundError):
        (files := DVCFileSystem(rev=revision)).read_text(_from_root(HERE.plan("report")))
        return files
    return None


def _fetched(files: Any, job: Job, scratch: Path) -> Record | None:
    """Fetch a job's result from a revision's `files` into `scratch`. Return None if it has no sound one."""
    folder = Path(mkdtemp(dir=scratch), "results")
    try:
        lineage = json.loads(files.read_text(_from_root(job.lineage)))
        recipe = json.loads(files.read_text(_from_root(HERE.recipe(lineage["plan"]["corpus"]))))
        files.get(_from_root(job.results), str(folder), recursive=True)
    except FileNotFoundError:
        return None
    summary = read_versioned(folder / "details/summary.json", "result", RESULTS_VERSION)
    if summary["model_fingerprint"] != lineage["fingerprint"] or lineage["data_hash"] != recipe["data_hash"]:
        return None  # the run failed there, and dvc.lock still names an earlier result
    return Record(job, lineage, recipe, "", read_json(folder / "metrics.json"), summary, folder / "details")


def _from_root(path: Path) -> str:
    return f"/{path.as_posix()}"
