"""From checked parameters to plans: each stage's settings, with the hashes of its code and its files."""

from typing import Any

from reprlab import user_code
from reprlab.data import datasets
from reprlab.data.download import hash_latest
from reprlab.data.sources import File
from reprlab.errors import InputError
from reprlab.evaluation.settings import TASK_MODULES
from reprlab.files import hash_json
from reprlab.models import registry
from reprlab.options import Options
from reprlab.syntax import syntax_hash
from stages.planning import pins
from stages.planning.code_hash import code_hash
from stages.planning.encoders import hub_addresses
from stages.planning.params import Params, Run
from stages.planning.records import Code, PlannedFile, TrainingPlan


class Planner:
    """Makes the plans for checked `params`."""

    def __init__(self, params: Params) -> None:
        self.params = params
        # The hash of every local file or changing URL that a plan depends on.
        self.files: dict[str, str] = {}
        # The address of every encoder on the hub that a plan depends on, and the pins of those that have one.
        self.encoders: set[str] = set()
        self.pins: pins.Pins = {}

    def plans(self) -> dict[str, Any]:
        """Return each stage's plan, by the name of its file."""
        protocol = self.params.evaluation.model_dump(mode="json")
        promotion = self.params.promotion
        routes = promotion and not promotion.metric and "routing" in promotion.jobs
        candidates = (promotion.runs or []) if promotion and routes else []
        plans: dict[str, Any] = {
            "route": {"runs": [*self.params.routers, *candidates], **_code("pipeline.routers")},
            "topics": _code("stages.topics"),
            "evaluate": {
                "protocol": protocol,
                **_code("stages.evaluate", "stages.topics", *TASK_MODULES.values()),
            },
            "publish": {"promotion": promotion and promotion.model_dump()},
        }
        for name, corpus in self.params.corpora.items():
            files = {key: self._file(file, f"corpora.{name}.{key}") for key, file in corpus.files.items()}
            if corpus.history:  # the copies leave out what it has forgotten
                files["history"]["read_as"] = corpus.model_dump(mode="json")
            plans[f"download/{name}"] = files
            plans[f"tokenize/{name}"] = {
                "options": corpus.model_dump(mode="json"),
                "files": files,
                **self._with_user_code(_code("stages.tokenize"), corpus.tokenizer),
            }
        self._pin_encoders()
        for name, entry in self.params.runs.items():
            is_orphan = not all(plans[f"train/{parent}"] for parent in entry.parents.values())
            lacks_encoder = entry.optional and not all(map(self.pins.get, _addresses(entry)[0]))
            training = {} if is_orphan or lacks_encoder else dict(self._training(entry))
            plans[f"train/{name}"] = training
            for seed in self.params.extra_seeds:
                taken = training and entry.repeat and seed != entry.seed
                plans[f"train/{name}.seed{seed}"] = {**training, "seed": seed} if taken else {}
            if entry.section == "cooccurrence_runs":
                counter: Any = entry.preset.model
                window = counter.cooccurrence_window(entry.options)
                plans[f"cooccur/{name}"] = {
                    "corpus": entry.corpus,
                    "window": window,
                    **_code("stages.cooccur"),
                }
        jobs = [
            name.removeprefix("train/") for name, plan in plans.items() if name.startswith("train/") and plan
        ]
        plans["report"] = {
            "jobs": jobs,
            "rank_by": self.params.rank_by,
            "tiers": {name: run.preset.model.traits.tier for name, run in self.params.runs.items()},
            **_code("pipeline.report.stage", *TASK_MODULES.values()),
        }
        return plans

    def _pin_encoders(self) -> None:
        needed, possible = set[str](), set[str]()
        for named, choices in map(_addresses, self.params.runs.values()):
            needed, possible = needed | named, possible | choices
        self.encoders, self.pins = needed | possible, pins.choose(needed, possible)

    def _training(self, entry: Run) -> TrainingPlan:
        trained, code = _trained(entry), _code("stages.train", *model_modules(entry))
        files: dict[str, PlannedFile] = {}
        for place, (name, options) in enumerate(trained):
            code = self._with_user_code(code, name)
            named = {f"{name}{place}.{key}" if place else key: v for key, v in options if isinstance(v, File)}
            files |= {key: self._file(file, f"{entry.key}.{key}") for key, file in named.items()}
        commits = {key: self.pins[key] for key in sorted(set.union(*_addresses(entry))) if self.pins.get(key)}
        threads = entry.preset.model.traits.threads
        optional: Any = {"commits": commits, "threads": threads if threads > 1 else None}
        return {
            **{key: value for key, value in optional.items() if value},
            "corpus": entry.corpus,
            "model": entry.preset.name,
            "seed": entry.seed,
            "options": entry.options.model_dump(mode="json"),
            "parents": entry.parents,
            "cooccurrence": entry.section == "cooccurrence_runs",
            "files": files,
            **code,
        }

    def _file(self, file: File, where: str) -> PlannedFile:
        planned: PlannedFile = {"source": file.model_dump(exclude_none=True)}
        try:
            if file.dataset:
                return planned | {"version": datasets.find(file.dataset).published}
            changing = file.url if file.refresh else file.path
            return planned | {"content": self._hash(changing)} if changing else planned
        except (InputError, OSError) as error:
            raise InputError(f"{where}: {error}") from None

    def _hash(self, path: str) -> Any:
        if path not in self.files:
            self.files[path] = hash_latest(path)
        return self.files[path]

    def _with_user_code(self, code: Code, name: str) -> Code:
        """If `name` is the user's own class or function, add the hash of its file and its local imports."""
        if not user_code.is_reference(name):
            return code
        files = user_code.source_files(name)
        for path in files.values():
            self._hash(str(path))
        hashes = {key: syntax_hash(path) for key, path in files.items()}
        return code | {"user_code": hash_json([code.get("user_code"), hashes])}


def model_modules(entry: Run) -> list[str]:
    """Return the modules that define a run's model, and the models inside it."""
    return [base.__module__ for name, _ in _trained(entry) for base in registry.find(name).model.__mro__]


def _trained(entry: Run) -> list[tuple[str, Options]]:
    """Return the name and options of a run's model, and of each model that it trains inside itself."""
    return [(entry.preset.name, entry.options), *entry.preset.model.inner_models(entry.options)]


def _addresses(entry: Run) -> tuple[set[str], set[str]]:
    return hub_addresses([options for _, options in _trained(entry)])


def _code(*modules: str) -> Code:
    ours = [module for module in modules if module.startswith(("reprlab.", "stages.", "pipeline."))]
    return {"modules": ours, "code": code_hash(*ours)}
