"""A stage's side of its plan: read it, and fail if code or files have moved on since it was made."""

from typing import Any

from reprlab.data.sources import hash_local
from reprlab.errors import InputError
from reprlab.files import read_json
from stages import paths
from stages.code_hash import code_hash


def read_plan(stage: str, name: str | None = None) -> dict[str, Any]:
    plan = read_json(paths.plan(stage, name))
    if plan and code_hash(*plan["modules"]) != plan["code"]:
        raise InputError(
            "This is not the code that the plan stage saw. Run the pipeline again, "
            "with the same version of reprlab on every machine."
        )
    return plan


def check_unchanged(files: dict[str, Any]) -> None:
    """Call this after reading the files."""
    for planned in files.values():
        if "path" in planned["source"] and hash_local(planned["source"]["path"]) != planned["content"]:
            raise InputError(
                f"{planned['source']['path']} changed after the plan stage ran. Run the pipeline again."
            )
