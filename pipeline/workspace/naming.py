"""What a command's MODEL stands for: a folder, a run of this workspace, or `best`."""

from pathlib import Path

from reprlab.errors import InputError, suggest
from reprlab.files import read_json
from stages.workspace import HERE, Job

BEST = "best"
# For each job, whose advice answers `best`. The first that there is counts.
ADVICE = {
    "search": ("search",),
    "routing": ("routing", "vectors", "topics"),
    "topics": ("topics",),
    "vectors": ("vectors", "routing", "topics"),
}


def model_folder(name: str, job: str = "vectors") -> Path:
    """Return the folder of the model `name`. `best` or `best:CORPUS` is the run advised for a `job`."""
    for folder in (Path(name), Job(name).model):
        if (folder / "model.json").is_file():
            return folder
    if name.partition(":")[0] == BEST:
        return model_folder(_advised(name.partition(":")[2], job))
    runs = sorted(path.name for path in Job("").model.glob("*"))
    hint = f" {suggest(name, runs)}" if runs else ""
    raise InputError(f"{name} is neither a saved model's folder nor a trained run of this workspace.{hint}")


def _advised(corpus: str, job: str) -> str:
    HERE.require()
    boards = read_json(HERE.standings).get("advised") if HERE.standings.exists() else None
    if not boards:
        raise InputError("No run is advised yet. Run `reprlab repro` first.")
    if corpus not in boards and (corpus or len(boards) > 1):
        raise InputError(f"Say which corpus is meant: {', '.join(f'{BEST}:{name}' for name in boards)}.")
    advised = boards[corpus or next(iter(boards))]
    if not (runs := [advised[own] for own in ADVICE[job] if own in advised]):
        raise InputError(f"No run was scored on {job}, so none is the best. Name one instead.")
    return runs[0]
