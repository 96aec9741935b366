"""When the whole field was last up to date, which runs it put to use, and which a night has left behind."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, TypedDict

from pipeline import ready
from reprlab.files import hash_json, read_versioned, write_json
from stages.workspace import HERE

FORMAT_VERSION = 1
# The advised runs of these jobs are in use.
JOBS = ("routing", "search", "topics")


class Field(TypedDict):
    """The content of .reprlab/field.json."""

    # Of the last run of the whole field: its day, its `settings_hash`, and the runs that it advised.
    day: str
    settings: str
    advised: list[str]
    # The jobs that the latest run did not bring up to date, on purpose.
    left: list[str]


def read() -> Field | None:
    """Return the record, or None if the whole field has not run here yet."""
    path = HERE.state("field.json")
    return read_versioned(path, "record of the field", FORMAT_VERSION) if path.exists() else None


def record_whole(plans: Mapping[str, Any]) -> None:
    """Note that the whole field has just run by these `plans`, and that its results are ready."""
    advised: set[str] = set()
    for runs in ready.index()["advised"].values():
        advised.update([runs[job] for job in JOBS if job in runs] or runs.values())
    _write(
        Field(day=date.today().isoformat(), settings=settings_hash(plans), advised=sorted(advised), left=[])
    )


def leave(jobs: Iterable[str]) -> None:
    """Note which `jobs` the run that is starting will not bring up to date."""
    if field := read():
        _write({**field, "left": sorted(jobs)})


def left(missing: Iterable[str]) -> list[str]:
    """Return those of the `missing` jobs that were left behind, and so have not failed."""
    field = read()
    return [job for job in missing if field and job in field["left"]]


def jobs_in_use(plans: Mapping[str, Any]) -> list[str] | None:
    """Return the jobs of the advised runs, and of those that `routers` and `promotion.runs` name.

    The result is None if no run has been advised yet, or if one has left these `plans`.
    """
    field, jobs = read(), plans["report"]["jobs"]
    if not field or not field["advised"] or not set(field["advised"]) <= set(jobs):
        return None
    candidates = (plans["publish"]["promotion"] or {}).get("runs") or []
    runs = {*field["advised"], *plans["route"]["runs"], *candidates}
    return [job for job in jobs if job.partition(".")[0] in runs]


def settings_hash(plans: Mapping[str, Any]) -> str:
    """Return a hash of the settings and the code in these `plans`, which new data does not change."""
    trainings = {name: plan for name, plan in plans.items() if name.startswith(("train/", "evaluate"))}
    corpora = {
        name: [plan["options"] | {"history": None}, plan["code"]]
        for name, plan in plans.items()
        if name.startswith("tokenize/")
    }
    return hash_json([trainings, corpora])


def _write(field: Field) -> None:
    if field != {key: value for key, value in (read() or {}).items() if key != "format_version"}:
        write_json(HERE.state("field.json"), {**field, "format_version": FORMAT_VERSION})
