"""Rebuild an MLflow run from what it recorded, in a scratch workspace, and say what differs."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import chdir, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.execution.executor import Executor
from pipeline.execution.graph import Graph
from pipeline.execution.scheduler import run_stages, workspace_lock
from pipeline.guard import Failed
from pipeline.tracking import logging_runs, provenance, stores
from pipeline.workspace import layout
from pipeline.workspace.yaml_text import to_yaml
from reprlab import user_code
from reprlab.errors import InputError
from reprlab.files import read_json, read_versioned
from stages import costs
from stages.planning import lineage
from stages.planning.params import SECTIONS
from stages.workspace import HERE, NO_PARENT, Job


@dataclass(frozen=True)
class RecordedRun:
    """What MLflow holds of one training."""

    lineage: dict[str, Any]
    tags: dict[str, str]
    metrics: dict[str, float]

    @property
    def job(self) -> Job:
        """The job that rebuilds it, which is named after its run without any extra seed."""
        return Job(Job(self.lineage["run"]).run)


def replay(run_id: str, *, trust_code: bool) -> tuple[bool, list[str]]:
    """Rebuild the MLflow run `run_id`, and compare it with its record.

    Return whether the model and its figures came out the same, and sentences that say so or say why not.
    """
    with stores.store() as client:
        family = list(_family(client, run_id, {}).values())
    target = family[-1]
    for member in family:
        for name in (member.lineage["plan"]["model"], member.lineage["corpus"]["options"]["tokenizer"]):
            if user_code.is_reference(name) and not trust_code:
                raise InputError(
                    f"This run needs to run the code {name!r}. If you trust it, add --trust-code."
                )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        layout.create(folder, to_yaml(_params(family)), use_git=False)
        try:
            _rebuild(folder, target)
        except Failed as error:
            return False, [f"{target.lineage['run']} cannot be rebuilt.", str(error)]
        is_same_model = read_json(folder / target.job.lineage)["model_hash"] == target.lineage["model_hash"]
        metrics = read_json(folder / target.job.results / "metrics.json")
        causes = list(dict.fromkeys(cause for member in family for cause in _causes(folder, member)))
    now = {f"{split}_{name}": value for split, scores in metrics.items() for name, value in scores.items()}
    then = {key: target.metrics[key] for key in now if key in target.metrics}
    moved = [
        f"  {key}: {value:.6g} then, {now[key]:.6g} now" for key, value in then.items() if value != now[key]
    ]
    if is_same_model and not moved:
        return True, [
            f"{target.lineage['run']} matches: the same model, byte for byte, and the same figures."
        ]
    outcome = (
        "is the same model, but its figures differ" if is_same_model else "does not match: the model differs"
    )
    changes = [f"  {cause}" for cause in causes or ["nothing that was recorded"]]
    figures = ["The figures that moved:", *moved] if moved else ["Its figures are the same."]
    return False, [f"{target.lineage['run']} {outcome}. What has changed:", *changes, *figures]


def _family(
    client: Any, run_id: str, family: dict[str, RecordedRun], depth: int = 0
) -> dict[str, RecordedRun]:
    """Add a run and those that it builds on to `family`, parents first, and return that."""
    from mlflow.exceptions import MlflowException

    try:
        run = client.get_run(run_id)
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
            raise
        raise InputError(f"MLflow has no run {run_id!r}. The report's lineage gives each run's id.") from None
    if logging_runs.FINGERPRINT not in run.data.tags or run.info.status != "FINISHED" or depth > 100:
        raise InputError(
            f"{run.info.run_name} is not a finished training. For several seeds, name one of them."
        )
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(client.download_artifacts(run_id, "lineage.json", scratch))
        recorded = RecordedRun(
            read_versioned(path, "lineage record", lineage.FORMAT_VERSION), run.data.tags, run.data.metrics
        )
    for key, parent in recorded.lineage["plan"]["parents"].items():
        if parent not in family:
            _family(client, recorded.tags[f"reprlab.{key}_run_id"], family, depth + 1)
    family[recorded.job.name] = recorded
    return family


def _params(family: list[RecordedRun]) -> dict[str, Any]:
    """Return the values of a params.yaml that trains the runs of `family`."""
    params: dict[str, Any] = {"extra_seeds": [], "corpora": {}, **{section: {} for section in SECTIONS}}
    for member in family:
        plan = member.lineage["plan"]
        params["corpora"][plan["corpus"]] = member.lineage["corpus"]["options"]
        entry = {key: plan[key] for key in ("model", "corpus", "seed")} | plan["options"]
        section = (
            "derived_runs" if plan["parents"] else "cooccurrence_runs" if plan["cooccurrence"] else "runs"
        )
        params[section][member.job.name] = (
            entry | {"prior": NO_PARENT, "init_from": NO_PARENT} | plan["parents"]
        )
    return params | {"evaluation": family[-1].lineage["evaluation"]}


def _rebuild(folder: Path, target: RecordedRun) -> None:
    """Train and score `target` in the scratch workspace `folder`.

    That has a DVC cache of its own, so nothing is restored.
    """
    os.environ["REPRLAB_WORKSPACE"] = str(HERE.home)  # where its local files are
    if threads := target.tags.get("reprlab.threads"):
        os.environ["OMP_NUM_THREADS"] = threads
    with chdir(folder), workspace_lock(), closing(Executor()) as executor, Graph() as graph:
        (last,) = (name for name in graph.stages if re.fullmatch(rf"evaluate\w*@{target.job.name}", name))
        run_stages(graph, executor, [*graph.ancestors(last), last])


def _causes(folder: Path, member: RecordedRun) -> Iterator[str]:
    """Yield each thing that differs between the record of `member` and its rebuild in `folder`."""
    then, now = member.lineage, read_json(folder / member.job.lineage)
    name, corpus = member.job.name, then["plan"]["corpus"]
    sources = read_json(folder / HERE.recipe(corpus))["sources"]
    files = read_json(folder / HERE.plan("download", corpus))
    changed = [key for key, digest in then["corpus"]["sources"].items() if sources[key] != digest]
    for key in changed:
        source = files[key]["source"]
        yield f"the corpus {corpus}: {source.get('path') or source.get('url')} has other content"
    if not changed and then["data_hash"] != now["data_hash"]:
        yield f"the corpus {corpus}: the same files are read or tokenised differently"
    for key, file in then["plan"]["files"].items():
        if file.get("content") != now["plan"]["files"][key].get("content"):
            yield f"the {key} of {name}: the file has other content"
    if any(then["plan"].get(key) != now["plan"].get(key) for key in ("code", "user_code")):
        commit = member.tags.get("mlflow.source.git.commit")
        edits = " with uncommitted edits" * (member.tags.get("reprlab.git_dirty") == "true")
        yield f"the code of {name}" + (
            f"; it was published from commit {commit[:12]}{edits}" if commit else ""
        )
    today = {key: value for key, value in provenance.tags().items() if key.startswith("version.")}
    for key, value in (today | {"reprlab.processor": costs.processor()}).items():
        if member.tags.get(key, value) != value:
            yield f"{key.partition('.')[2]}: {member.tags[key]} then, {value} now"
    if "reprlab.threads" not in member.tags and then["model_hash"] != now["model_hash"]:
        yield f"perhaps the processor or thread count of {name}, which was trained in another workspace"
