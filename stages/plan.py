"""Turn params.yaml into one plan file per stage.

Stages read their plan and never params.yaml. So an edit in mid-run cannot record new settings against
an old output, which would poison DVC's run cache.
"""

from contextlib import suppress
from typing import Any

from reprlab import cache
from reprlab.data.download import hash_latest
from reprlab.errors import InputError
from reprlab.files import hash_json, hash_path, read_json, replacing, write_json
from stages.planning import pins
from stages.planning.code_hash import whole_code_hash
from stages.planning.planned import local_files
from stages.workspace import HERE, NO_PARENT, Job


def run() -> None:
    """Check params.yaml, pin its encoders, and write every stage's plan."""
    HERE.check_format()
    planning = _current()
    pins.record(planning["pins"])
    plans = planning["plans"]
    names = [name.partition("/")[2] for name in plans if name.startswith(("train/", "tokenize/"))]
    if unreachable := [name for name in names if name[0].isdigit() and "." not in name]:
        print(
            "Warning: `dvc exp run -S` cannot reach "
            f"{', '.join(unreachable[:3])}{', ...' * (len(unreachable) > 3)}, because it "
            "takes no name that begins with a digit. Rename them, or edit params.yaml instead."
        )
    if left_out := [name for name in plans["report"]["tiers"] if not plans[f"train/{name}"]]:
        print(f"The model hub cannot be reached, so these runs are left out: {', '.join(left_out)}.")
    downloads = (files for name, files in plans.items() if name.startswith("download/"))
    sources = [path for files in downloads for path in local_files(files)]
    HERE.keep_private(sources)
    with replacing(HERE.plans) as folder:
        for name, content in plans.items():
            write_json(folder / f"{name}.json", content)
    write_json(Job(NO_PARENT).lineage, {})


def stored_plans() -> dict[str, Any]:
    """Return the plans that the plan stage last wrote."""
    files = HERE.plans.rglob("*.json")
    return {path.relative_to(HERE.plans).as_posix().removesuffix(".json"): read_json(path) for path in files}


def _inputs_hash() -> str:
    histories = sorted(path.name for path in HERE.home.glob(str(HERE.label_history("*"))))
    return hash_json([HERE.params.is_file() and hash_path(HERE.params), histories, whole_code_hash()])


def remembered_plans() -> dict[str, Any] | None:
    """Return the last plans if their inputs still stand. Making new ones imports every model in use."""
    return (_remembered() or {}).get("plans")


def current_plans() -> dict[str, Any]:
    """Check params.yaml, and return each stage's plan by the name of its file."""
    return _current()["plans"]


def current_pins() -> pins.Pins:
    """Return the commit, if it has one, of each encoder on the hub that params.yaml stands for."""
    planning = _current()
    return dict.fromkeys(planning["encoders"]) | planning["pins"]


def _remembered() -> dict[str, Any] | None:
    """Return what `_current` last made, or None if any of its inputs has changed."""
    with suppress(InputError):
        last = cache.recall(["plans", _inputs_hash()])
        if (
            last
            and set(last["encoders"]) == set(last["pins"])  # one that could not be had is tried again
            and pins.known(last["encoders"]) == last["pins"]
            and all(hash_latest(path) == digest for path, digest in last["files"].items())
        ):
            return last
    return None


def _current() -> dict[str, Any]:
    """Return the plans, with the files, the encoders and the pins that they were made from."""
    key = _inputs_hash()
    if planning := _remembered():
        return planning
    from stages.planning.params import parse_params, read_yaml
    from stages.planning.planner import Planner

    planner = Planner(parse_params(read_yaml(HERE.params)))
    plans = planner.plans()
    planning = {
        "plans": plans,
        "files": planner.files,
        "encoders": sorted(planner.encoders),
        "pins": planner.pins,
    }
    if key == _inputs_hash():
        cache.remember(["plans", key], planning)
    return planning
