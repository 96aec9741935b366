"""What a command's MODEL stands for: a folder, a run of this workspace, `best`, or an MLflow address."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from pipeline import field, ready
from pipeline.ready import Setting
from reprlab.errors import InputError, suggest
from stages.workspace import HERE, Job, Workspace

BEST = "best"
# For each job, whose advice answers `best`. The first that there is counts.
ADVICE = {
    "search": ("search",),
    "routing": ("routing", "vectors", "topics"),
    "topics": ("topics",),
    "vectors": ("vectors", "routing", "topics"),
}
ModelLocation = tuple[Path, Setting | None]


def find_model(name: str, job: str = "vectors") -> ModelLocation:
    """Return the folder of the model `name`, and its setting if it has one.

    `best` or `best:CORPUS` is the run that is advised for a `job`.
    """
    if (Path(name) / "model.json").is_file():
        return _in_folder(Path(name).resolve())
    if name.startswith(("models:/", "runs:/")):
        return _in_mlflow(name)
    listed = ready.current()
    if location := _trained_run(name, listed):
        return location
    if name.partition(":")[0] == BEST and (location := _advised(name.partition(":")[2], job, listed)):
        return location
    if HERE.plan("train", name).is_file():
        raise InputError(
            f"{name} has not been trained yet. Run `reprlab repro`, or wait until it gets there."
        )
    runs = sorted({*listed["runs"], *(path.name for path in HERE.models.glob("*"))})
    hint = f" {suggest(name, runs)}" if runs else ""
    raise InputError(f"{name} is neither a saved model's folder nor a trained run of this workspace.{hint}")


def is_trained(name: str) -> bool:
    """Return whether `name` is meant as a trained model, and not as a kind of model."""
    is_special = name.partition(":")[0] in (BEST, "models", "runs")
    return is_special or Path(name).is_dir() or Job(name).model.is_dir() or name in ready.index()["runs"]


def _in_folder(folder: Path) -> ModelLocation:
    around = Workspace.around(folder)
    if around and (job := Job(folder.name, around)).model.resolve() == folder and job.lineage.exists():
        return folder, Setting.of(job)
    return folder, None


def _trained_run(name: str, listed: dict[str, Any]) -> ModelLocation | None:
    """Return the run `name`. DVC's outputs count if they are whole and newer, as in mid-run."""
    if name in listed["runs"] and ready.identity(Job(name)) in (None, listed["runs"][name]["identity"]):
        return _kept(name, listed)
    return _in_folder(Job(name).model.resolve()) if (Job(name).model / "model.json").is_file() else None


def _advised(corpus: str, job: str, listed: dict[str, Any]) -> ModelLocation | None:
    HERE.require()
    if not (boards := listed["advised"]):
        raise InputError("No run is advised yet. Run `reprlab repro`, or wait for its first advice.")
    if corpus not in boards and (corpus or len(boards) > 1):
        raise InputError(f"Say which corpus is meant: {', '.join(f'{BEST}:{name}' for name in boards)}.")
    advised = boards[corpus or next(iter(boards))]
    if not (runs := [advised[use_case] for use_case in ADVICE[job] if use_case in advised]):
        later = " yet" * (not listed["is_finished"])
        raise InputError(f"No run was scored on {job}{later}, so none is the best. Name one instead.")
    return _kept(runs[0], listed)


def _kept(run: str, listed: dict[str, Any]) -> ModelLocation:
    """Return a ready `run`. If the nights have left it on older data than the runs in use, say so."""
    last, entries = field.read(), listed["runs"]
    if last and run in last["left"]:
        today = {entry["data"] for name, entry in entries.items() if name not in last["left"]}
        if entries[run]["data"] not in today:
            note = f"{run} was last updated on {last['day']}. `reprlab repro` brings it to today's data."
            print(note, file=sys.stderr)
    return ready.kept(run, listed)


def _in_mlflow(address: str) -> ModelLocation:
    """Return the model at an MLflow `address`.

    Its setting is that of the corpus which it was trained on, as this workspace has it today.
    """
    from pipeline.tracking import addresses

    folder, corpus = addresses.fetch(address)
    listed = ready.current()
    runs = [run for run, entry in listed["runs"].items() if entry["corpus"] == corpus]
    if not runs:
        return folder, None
    return folder, replace(ready.kept(runs[0], listed)[1], run=address, classifier=None, router=None)
