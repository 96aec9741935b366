"""A stage's side of its plan: read it, and fail if code or files have moved on since it was made."""

from pathlib import Path
from typing import Any

from reprlab.data.sources import File, hash_local
from reprlab.errors import InputError
from reprlab.files import read_json
from stages.planning.code_hash import code_hash
from stages.planning.records import PlannedFile
from stages.workspace import HERE


def read_plan(stage: str, name: str | None = None) -> Any:
    """Return the plan of a stage, for the run or corpus `name`. Raise InputError if the code has changed."""
    plan = read_json(HERE.plan(stage, name))
    if plan and code_hash(*plan["modules"]) != plan["code"]:
        raise InputError(
            "This is not the code that the plan stage saw. Run the pipeline again, "
            "with the same version of reprlab on every machine."
        )
    return plan


def check_unchanged(files: dict[str, PlannedFile]) -> None:
    """Raise InputError if a local one of `files` differs from its plan. Call this after reading them."""
    for planned in files.values():
        if "path" in planned["source"] and hash_local(planned["source"]["path"]) != planned["content"]:
            raise InputError(
                f"{planned['source']['path']} changed after the plan stage ran. Run the pipeline again."
            )


def local_files(files: dict[str, PlannedFile]) -> list[Path]:
    """Return those of `files` that lie on this machine."""
    return [
        File(**planned["source"]).local_path() for planned in files.values() if "path" in planned["source"]
    ]
