"""Turn params.yaml into one plan file per stage.

Stages read their plan and never params.yaml. So an edit in mid-run cannot record new settings against
an old output, which would poison DVC's run cache.
"""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from reprlab import user_code
from reprlab.data.download import hash_latest
from reprlab.data.sources import File
from reprlab.errors import InputError
from reprlab.files import hash_json, hash_path, read_json, replacing, write_json
from stages import paths
from stages.code_hash import code_hash, whole_code_hash
from stages.workspace_format import check_workspace_format

if TYPE_CHECKING:
    from stages.params import Params, Run


def run() -> None:
    check_workspace_format()
    plans = current_plans()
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
    from stages.params import parse_params, read_yaml

    planner = Planner(parse_params(read_yaml(paths.PARAMS)))
    plans = planner.plans()
    if key == _inputs_hash():
        write_json(paths.state("plans.json"), {"key": key, "files": planner.files, "plans": plans})
    return plans


class Planner:
    def __init__(self, params: Params) -> None:
        self.params = params
        # The hash of every local file or changing URL that a plan depends on.
        self.files: dict[str, str] = {}

    def plans(self) -> dict[str, Any]:
        protocol = self.params.evaluation.model_dump(mode="json")
        promotion = self.params.promotion
        plans: dict[str, Any] = {
            "evaluate": {"protocol": protocol, **self._code("stages.evaluate")},
            "publish": {"promotion": promotion and promotion.model_dump()},
        }
        for name, corpus in self.params.corpora.items():
            files = {key: self._file(file, f"corpora.{name}.{key}") for key, file in corpus.files.items()}
            plans[f"download/{name}"] = files
            plans[f"tokenize/{name}"] = {
                "options": corpus.model_dump(mode="json"),
                "files": files,
                **self._code("stages.tokenize"),
                **self._user_code(corpus.tokenizer),
            }
        for name, entry in self.params.runs.items():
            plans[f"train/{name}"] = training = self._training(entry)
            for seed in self.params.extra_seeds:
                taken = entry.repeat and seed != entry.seed
                plans[f"train/{name}.seed{seed}"] = training | {"seed": seed} if taken else {}
            if entry.section == "cooccurrence_runs":
                counter: Any = entry.preset.model
                window = counter.cooccurrence_window(entry.options)
                plans[f"cooccur/{name}"] = {
                    "corpus": entry.corpus,
                    "window": window,
                    **self._code("stages.cooccur"),
                }
        jobs = [
            name.removeprefix("train/") for name, plan in plans.items() if name.startswith("train/") and plan
        ]
        plans["report"] = {
            "jobs": jobs,
            "rank_by": self.params.rank_by,
            **self._code("pipeline.report.stage"),
        }
        return plans

    def _training(self, entry: Run) -> dict[str, Any]:
        files = {key: self._file(v, f"{entry.key}.{key}") for key, v in entry.options if isinstance(v, File)}
        return {
            "corpus": entry.corpus,
            "model": entry.preset.name,
            "seed": entry.seed,
            "options": entry.options.model_dump(mode="json"),
            "parents": entry.parents,
            "cooccurrence": entry.section == "cooccurrence_runs",
            "files": files,
            **self._code("stages.train", *(base.__module__ for base in entry.preset.model.__mro__)),
            **self._user_code(entry.preset.name),
        }

    def _file(self, file: File, where: str) -> dict[str, Any]:
        planned = {"source": file.model_dump(exclude_none=True)}
        try:
            changing = file.url if file.refresh else file.path
            return planned | {"content": self._hash(changing)} if changing else planned
        except (InputError, OSError) as error:
            raise InputError(f"{where}: {error}") from None

    def _hash(self, path: str) -> Any:
        if path not in self.files:
            self.files[path] = hash_latest(path)
        return self.files[path]

    def _user_code(self, name: str) -> dict[str, Any]:
        return (
            {"user_code": self._hash(str(user_code.source_file(name)))}
            if user_code.is_reference(name)
            else {}
        )

    @staticmethod
    def _code(*modules: str) -> dict[str, Any]:
        ours = [module for module in modules if module.startswith(("reprlab.", "stages.", "pipeline."))]
        return {"modules": ours, "code": code_hash(*ours)}
