"""Results that are not the workspace's current ones: an MLflow run's, or those of a DVC experiment."""

import json
import re
from pathlib import Path
from tempfile import mkdtemp

from pipeline.records import RESULTS_VERSION, Record, by_run, current_records
from pipeline.tracking import logging_runs, stores
from reprlab.errors import InputError, suggest
from reprlab.files import read_json, read_versioned
from stages.workspace import HERE, Job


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
        return [
            _from_mlflow(
                name, [r for records in current.values() for r in records], Path(mkdtemp(dir=scratch))
            )
        ]
    revision, _, run = name.partition(":")
    if records := _from_dvc(
        revision, run or (other.rpartition(":")[2] if ":" in other or other in current else ""), scratch
    ):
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
    return Record(
        Job(lineage["run"]),
        lineage,
        lineage["corpus"],
        "",
        read_json(folder / "metrics.json"),
        summary,
        folder,
    )


def _from_dvc(revision: str, run: str, scratch: Path) -> list[Record]:
    from dvc.api import DVCFileSystem
    from dvc.exceptions import DvcException
    from scmrepo.exceptions import SCMError

    try:
        files, records = DVCFileSystem(rev=revision), []
        jobs = json.loads(files.read_text(_from_root(HERE.plan("report"))))["jobs"]
    except (DvcException, SCMError, NotImplementedError, AssertionError):
        return []
    if not (wanted := [Job(name) for name in jobs if Job(name).run == run]):
        raise InputError(f"Name a run of {revision}, as in {revision}:{jobs[0]}. {suggest(run, jobs)}")
    for job in wanted:
        lineage, folder = (
            json.loads(files.read_text(_from_root(job.lineage))),
            Path(mkdtemp(dir=scratch), "results"),
        )
        recipe = json.loads(files.read_text(_from_root(HERE.recipe(lineage["plan"]["corpus"]))))
        files.get(_from_root(job.results), str(folder), recursive=True)
        summary = read_versioned(folder / "details/summary.json", "result", RESULTS_VERSION)
        records.append(
            Record(job, lineage, recipe, "", read_json(folder / "metrics.json"), summary, folder / "details")
        )
    return records


def _from_root(path: Path) -> str:
    return f"/{path.as_posix()}"
