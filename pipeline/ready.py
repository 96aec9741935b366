"""The last good model of each run, with what the commands need around it.

DVC removes a stage's outputs before it runs that stage. So each finished result gets second names in
.reprlab/ready/, as hard links, and commands answer from there while a retrain is under way or was cut off.
"""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from reprlab.errors import InputError
from reprlab.files import hash_json, hash_path, link_or_copy, read_json, read_versioned, replacing, write_json
from stages.workspace import HERE, Job, Workspace

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Setting:
    """What lies around a trained model in its workspace."""

    workspace: Workspace
    run: str
    corpus_name: str
    # The packed corpus, the copies of its sources, and the record of how the one was made from the other.
    corpus: Path
    raw: Path
    recipe: Path
    # The plan of the evaluation, and the classifier that it scored, if that is at hand.
    plan: dict[str, Any]
    classifier: Path | None
    # The router that the route stage fitted, if it did.
    router: Path | None = None

    @classmethod
    def of(cls, job: Job) -> "Setting":
        """Return the setting of a `job` among DVC's outputs."""
        home, origin = job.workspace, read_json(job.lineage)
        name, plan = origin["plan"]["corpus"], home.plan("evaluate")
        classifier = job.classifier if identity(job) and job.classifier.exists() else None
        places = home.corpora / name, home.raw / name, home.recipe(name)
        routed = read_json(home.router_index)["made_from"] if home.router_index.exists() else {}
        router = job.router if job.name in routed and routed[job.name] == identity(job) else None
        return cls(home, job.name, name, *places, read_json(plan), classifier, router)


def identity(job: Job) -> str | None:
    """Return a hash of a `job`'s model and result, or None unless they and its corpus belong together."""
    with suppress(InputError, KeyError):
        origin, summary = read_json(job.lineage), read_json(job.results / "details/summary.json")
        recipe = read_json(job.workspace.recipe(origin["plan"]["corpus"]))
        is_whole = (origin["fingerprint"], origin["data_hash"]) == (
            summary["model_fingerprint"],
            recipe["data_hash"],
        )
        if is_whole and (job.model / "model.json").is_file():
            return hash_json([origin["fingerprint"], origin["model_hash"], summary["plan"]])[:32]
    return None


def index() -> dict[str, Any]:
    """Return what is kept: `runs`, the `advised` ones, and whether the pipeline `is_finished`."""
    path = HERE.state("ready", "index.json")
    found = read_versioned(path, "list of ready models", FORMAT_VERSION) if path.exists() else {}
    return {"runs": {}, "advised": {}, "is_finished": False} | found


def kept(run: str, listed: dict[str, Any]) -> tuple[Path, Setting]:
    """Return the folder and the setting of a `run` in the index `listed`."""
    entry = listed["runs"][run]
    result, data = HERE.state("ready", entry["identity"]), HERE.state("ready", entry["data"])
    classifier = result / "classifier.safetensors"
    router = HERE.state("ready", entry["router"], "router.safetensors") if "router" in entry else None
    places = data / "corpus", data / "raw", data / "recipe.json"
    scored = classifier if classifier.exists() else None
    return result / run, Setting(HERE, run, entry["corpus"], *places, entry["plan"], scored, router)


def current() -> dict[str, Any]:
    """Like `index`, after taking in finished results that `dvc pull` or `dvc checkout` has brought."""
    listed = index()
    with suppress(InputError, KeyError, OSError):  # they are not whole, or a run is under way
        standings = read_json(HERE.standings)
        made_from = standings["made_from"]
        is_kept = (
            made_from.items() <= {run: entry["identity"] for run, entry in listed["runs"].items()}.items()
        )
        if not is_kept and all(identity(Job(run)) == wanted for run, wanted in made_from.items()):
            with FileLock(HERE.state("flow.lock"), timeout=0):
                keep(made_from, standings["advised"], [])
    return index()


def corpora() -> dict[str, Setting]:
    """Return, for each corpus, the setting of the kept run that is advised first, or else of any."""
    listed = index()
    advised = [
        jobs.get(job)
        for job in ("routing", "topics", "search", "vectors")
        for jobs in listed["advised"].values()
    ]
    runs = [run for run in (*advised, *listed["runs"]) if run in listed["runs"]]
    return {listed["runs"][run]["corpus"]: kept(run, listed)[1] for run in reversed(runs)}


def keep(
    runs: Iterable[str],
    advised: dict[str, dict[str, str]],
    missing: Iterable[str],
    *,
    is_finished: bool = True,
) -> None:
    """Make these results the ones that commands use.

    Args:
        runs: The jobs that have a current result.
        advised: For each leaderboard and job, the run that `best` stands for.
        missing: The jobs that have failed or are still to come. They keep their earlier model, and its
            advice.
        is_finished: False for the first advice of a pipeline that goes on.
    """
    before = index()
    entries = {name: before["runs"][name] for name in missing if name in before["runs"]}
    advice = {board: dict(jobs) for board, jobs in advised.items()}
    for board, jobs in before["advised"].items():
        if waiting := {job: run for job, run in jobs.items() if run in entries}:
            advice[board] = advice.get(board, {}) | waiting
    entries |= {name: _linked(Job(name)) for name in runs}
    listed = {"runs": entries, "advised": advice, "is_finished": is_finished}
    if listed != {key: before[key] for key in listed}:
        write_json(HERE.state("ready", "index.json"), {"format_version": FORMAT_VERSION, **listed})
        for folder in unused(before, listed):  # a command may still be reading those of `before`
            shutil.rmtree(folder, ignore_errors=True)


def unused(*indexes: dict[str, Any]) -> list[Path]:
    """Return the kept folders that none of these `indexes` lists."""
    entries = (entry for listed in indexes for entry in listed["runs"].values())
    used = {entry.get(key) for entry in entries for key in ("identity", "data", "router")}
    return [path for path in HERE.state("ready").glob("*") if path.is_dir() and path.name not in used]


def _linked(job: Job) -> dict[str, Any]:
    """Link a job's files into the ready folder, and return its entry in the index."""
    setting = Setting.of(job)
    names = {"identity": str(identity(job)), "data": hash_json(read_json(setting.recipe))[:32]}
    _link(names["identity"], {job.name: job.model, "classifier.safetensors": job.classifier})
    _link(names["data"], {"corpus": setting.corpus, "raw": setting.raw, "recipe.json": setting.recipe})
    if setting.router:
        names["router"] = hash_path(setting.router)[:32]
        _link(names["router"], {"router.safetensors": setting.router})
    return names | {"corpus": setting.corpus_name, "plan": setting.plan}


def _link(name: str, sources: dict[str, Path]) -> None:
    if HERE.state("ready", name).exists():
        return
    with replacing(HERE.state("ready", name)) as folder:
        folder.mkdir()
        for part, source in sources.items():
            if source.is_dir():
                shutil.copytree(source, folder / part, copy_function=link_or_copy)
            elif source.exists():
                link_or_copy(source, folder / part)
