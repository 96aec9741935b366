"""Turn params.yaml into one plan file per stage.

Stages read their plan and never params.yaml. So an edit in mid-run cannot record new settings against
an old output, which would poison DVC's run cache.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from reprlab.data.download import hash_latest
from reprlab.errors import InputError
from reprlab.files import hash_json, hash_path, read_json, replacing, write_json
from reprlab.moved import forward
from stages import paths
from stages.planning.code_hash import whole_code_hash
from stages.planning.planned import local_files
from stages.planning.workspace_format import check_workspace_format

forward(__name__, Planner="stages.planning.planner:Planner")


def run() -> None:
    check_workspace_format()
    plans = current_plans()
    names = [name.partition("/")[2] for name in plans if name.startswith(("train/", "tokenize/"))]
    if odd := [name for name in names if name[0].isdigit() and "." not in name]:
        print(
            "Warning: `dvc exp run -S` cannot reach "
            f"{', '.join(odd[:3])}{', ...' * (len(odd) > 3)}, because it "
            "takes no name that begins with a digit. Rename them, or edit params.yaml instead."
        )
    downloads = (files for name, files in plans.items() if name.startswith("download/"))
    sources = [path for files in downloads for path in local_files(files)]
    for workspace in {paths.home(), Path.cwd()}:
        paths.keep_private(workspace, sources)
    with replacing(paths.PLANS) as folder:
        for name, content in plans.items():
            write_json(folder / f"{name}.json", content)
    write_json(paths.Job(paths.NO_PARENT).lineage, {})


def stored_plans() -> dict[str, Any]:
    """Return the plans that the plan stage last wrote."""
    files = paths.PLANS.rglob("*.json")
    return {path.relative_to(paths.PLANS).as_posix().removesuffix(".json"): read_json(path) for path in files}


def _inputs_hash() -> str:
    return hash_json([paths.PARAMS.is_file() and hash_path(paths.PARAMS), whole_code_hash()])


def remembered_plans() -> dict[str, Any] | None:
    """Return the last plans if their inputs still stand. Making new ones imports every model in use."""
    with suppress(InputError):
        last = read_json(paths.state("plans.json"))
        if last["key"] == _inputs_hash() and all(hash_latest(p) == h for p, h in last["files"].items()):
            return last["plans"]
    return None


def current_plans() -> dict[str, Any]:
    """Check params.yaml, and return each stage's plan by the name of its file."""
    key = _inputs_hash()
    if plans := remembered_plans():
        return plans
    from stages.planning.params import parse_params, read_yaml
    from stages.planning.planner import Planner

    planner = Planner(parse_params(read_yaml(paths.PARAMS)))
    plans = planner.plans()
    if key == _inputs_hash():
        write_json(paths.state("plans.json"), {"key": key, "files": planner.files, "plans": plans})
    return plans
