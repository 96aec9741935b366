"""Train one run under one seed."""

import json
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock, Timeout

from reprlab.data.corpus import Corpus
from reprlab.files import hash_path, read_json, write_json
from reprlab.models import registry
from reprlab.models.base import Context
from reprlab.models.building import fit_in_context
from reprlab.models.saved import load_model
from reprlab.nn.pinning import pinned
from stages import costs
from stages.planning import lineage
from stages.planning.planned import check_unchanged, read_plan
from stages.planning.records import Lineage, TrainingPlan
from stages.workspace import HERE, Job


def run(name: str) -> None:
    """Train the job `name` by its plan, and save the model and its lineage."""
    job, plan = Job(name), read_plan("train", name)
    if not plan:  # the run or this seed of it is left out, but DVC still expects its outputs
        write_json(job.trained / "skipped.json", {})
        write_json(job.lineage, {})
        return
    folder = HERE.corpora / plan["corpus"]
    parents = {key: read_json(Job(parent).lineage) for key, parent in plan["parents"].items()}
    origin = lineage.describe(name, plan, hash_path(folder), parents)
    with _checkpoint_folder(origin["fingerprint"]) as checkpoints:
        _train(job, plan, origin, checkpoints)


@contextmanager
def _checkpoint_folder(fingerprint: str) -> Iterator[Path]:
    """Yield the folder for checkpoints, and remove it once the training has succeeded.

    It is named by the fingerprint, so that no other setting can resume from it.
    """
    folder = HERE.state("training", fingerprint)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder.with_suffix(".lock"), timeout=0))
        except Timeout:  # a queued experiment is training the same run
            folder = Path(stack.enter_context(TemporaryDirectory()))
        folder.mkdir(exist_ok=True)
        yield folder
        shutil.rmtree(folder, ignore_errors=True)


def _train(job: Job, plan: TrainingPlan, origin: Lineage, checkpoints: Path) -> None:
    resumed = any(checkpoints.rglob("phase*"))

    def log_epoch(row: dict[str, Any]) -> None:
        with (checkpoints / "epochs.jsonl").open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")

    context = Context(plan["seed"], **inputs(job, plan), checkpoints=checkpoints, on_epoch=log_epoch)
    registry.find(plan["model"])  # importing it is no part of the cost
    with costs.measured(origin["fingerprint"], resumed=resumed), pinned(plan.get("commits", {})):
        model = fit_in_context(
            plan["model"], Corpus.load(HERE.corpora / plan["corpus"]), plan["options"], context
        )
    check_unchanged(plan["files"])
    model.save(job.trained)
    write_json(job.lineage, {**origin, "model_hash": hash_path(job.trained)})


def inputs(job: Job, plan: TrainingPlan) -> dict[str, Any]:
    """Return what other stages made for a `job`, as keywords of its Context."""
    keywords: dict[str, Any] = {
        key: load_model(Job(run).trained, trust_code=True) for key, run in plan["parents"].items()
    }
    if plan["cooccurrence"]:
        from scipy.sparse import load_npz

        keywords["cooccurrence"] = load_npz(HERE.cooccurrence(job.run))
    return keywords
