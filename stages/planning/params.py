"""Read params.yaml and check all of it, so that a mistake stops a run before any training."""

import re
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator
from ruamel.yaml import YAML, AliasEvent, CollectionEndEvent, CollectionStartEvent, YAMLError

from reprlab.data.corpus_options import CorpusOptions
from reprlab.data.readers.streams import Input
from reprlab.errors import InputError, suggest
from reprlab.evaluation.settings import EvaluationSettings
from reprlab.models import registry
from reprlab.models.building import MAX_SEED, PARENT_KEYS, check_data, check_extras, check_parents
from reprlab.models.capabilities import CountsPairs, ability
from reprlab.models.sizes import check_size
from reprlab.options import Options
from stages.planning.sections import Metric, Promotion, Sweep, corners
from stages.workspace import HERE, NO_PARENT

MAX_BYTES = 1 << 20
MAX_DEPTH = 16
FEWEST_WORDS = 2000
SECTIONS = ("runs", "cooccurrence_runs", "derived_runs")
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}")

Seed = Annotated[int, Field(ge=0, le=MAX_SEED)]
Entries = dict[Any, dict[str, Any]]


class _File(Options):
    """The top level of params.yaml, before its corpora and runs are checked."""

    seed: Seed = 0
    extra_seeds: Annotated[list[Seed], Field(max_length=100)]
    corpora: Annotated[Entries, Field(min_length=1)]
    runs: Entries
    cooccurrence_runs: Entries
    derived_runs: Entries
    evaluation: EvaluationSettings = EvaluationSettings()
    rank_by: Metric | None = None
    sweep: Sweep | None = None
    promotion: Promotion | None = None
    routers: list[str] = []

    @field_validator("extra_seeds", mode="before")
    @classmethod
    def _as_dvc_names_them(cls, seeds: Any) -> Any:
        if isinstance(seeds, list) and (
            any(type(s) is not int for s in seeds) or len(set(seeds)) < len(seeds)
        ):
            raise ValueError("give whole numbers, each once")
        return seeds


class _RunKeys(Options):
    """The keys of a run that are not its model's options."""

    model: str
    corpus: str
    seed: Seed | None = None
    repeat: bool = True
    optional: bool = False
    prior: str = NO_PARENT
    init_from: str = NO_PARENT

    @field_validator(*PARENT_KEYS, mode="before")
    @classmethod
    def _not_null(cls, value: Any) -> Any:
        if value is None:
            raise ValueError(f"write {NO_PARENT} for no run")
        return value


@dataclass(frozen=True)
class Run:
    """One checked entry of `runs`, `cooccurrence_runs` or `derived_runs`: a model to train on a corpus."""

    name: str
    section: str
    corpus: str
    seed: int
    preset: registry.Preset
    options: Options
    # The run that each of `prior` and `init_from` names, if any.
    parents: dict[str, str]
    # Whether it is also trained under the extra seeds.
    repeat: bool
    # Whether it is left out, and does not fail, where its encoder cannot be fetched.
    optional: bool

    @property
    def key(self) -> str:
        """Return the run's path in params.yaml, such as `runs.tfidf`."""
        return f"{self.section}.{self.name}"


@dataclass(frozen=True)
class Params:
    """All of params.yaml, checked."""

    corpora: dict[str, CorpusOptions]
    # Parents come before the runs that build on them.
    runs: dict[str, Run]
    evaluation: EvaluationSettings
    extra_seeds: list[int]
    rank_by: str | None
    sweep: Sweep | None
    promotion: Promotion | None
    # The runs that get a router besides the advised ones.
    routers: list[str]


def read_yaml(path: Path) -> Any:
    """Return the values in the YAML file at `path`. Aliases, and huge or deeply nested files, are refused."""
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES >> 20} MiB.")
    if not path.is_file():
        raise InputError(f"There is no {path} here. Go to a workspace, or make one with `reprlab init`.")
    text = "".join(Input(path, str(path)).lines())
    try:
        depth = 0
        for event in YAML(typ="safe", pure=True).parse(text):
            depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
            where = f"{path}, line {event.start_mark.line + 1}"
            if depth > MAX_DEPTH:
                raise InputError(f"{where}: nested past the limit of {MAX_DEPTH} levels.")
            if isinstance(event, AliasEvent):
                raise InputError(
                    f"{where}: write the values out. `dvc exp run -S` silently misses YAML aliases."
                )
        return YAML(typ="safe", pure=True).load(text)
    except YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None


def parse_corpora(values: Any) -> dict[str, CorpusOptions]:
    """Return each corpus's checked options by name, from the `values` of the whole of params.yaml."""
    if not isinstance(values, dict):
        raise InputError("params.yaml must hold the sections corpora, " + ", ".join(SECTIONS) + ".")
    entries = _File.parse(values, "").corpora
    _check_names({"corpora": entries})
    histories = {name: HERE.label_history(name) for name in entries}
    history_keys = {
        name: {"history": str(path)} for name, path in histories.items() if (HERE.home / path).is_file()
    }
    return {
        name: CorpusOptions.parse(history_keys.get(name, {}) | entry, f"corpora.{name}")
        for name, entry in entries.items()
    }


def parse_params(values: Any) -> Params:
    """Return the `values` of params.yaml, checked. Raise InputError at the first mistake."""
    corpora, file = parse_corpora(values), _File.parse(values, "")
    for name, corpus in corpora.items():
        if len(corpus.kinds) > 1:
            raise InputError(
                f"corpora.{name}.values: set it to binary, unit (from 0 to 1) or real, "
                "so that the runs can be checked against it before any trains."
            )
    _check_names({section: getattr(file, section) for section in SECTIONS})
    runs = {
        name: _parse_run(name, section, entry, file.seed, corpora)
        for section in SECTIONS
        for name, entry in getattr(file, section).items()
    }
    if not runs:
        raise InputError("runs: there is none. Add one, such as `tfidf: {model: tfidf, corpus: ...}`.")
    order = _parents_first(runs)
    for run in runs.values():
        _check_family(run, runs)
    _check_sections(file, runs)
    settings = (file.evaluation, file.extra_seeds, file.rank_by, file.sweep, file.promotion, file.routers)
    return Params(corpora, {name: runs[name] for name in order}, *settings)


def _check_sections(file: _File, runs: dict[str, Run]) -> None:
    spaces = file.sweep.spaces if file.sweep else {}
    candidates = (file.promotion and file.promotion.runs) or []
    for where, names in (("sweep.spaces", spaces), ("promotion.runs", candidates), ("routers", file.routers)):
        for name in names:
            if name not in runs:
                raise InputError(f"{where}: no run is called {name!r}. {suggest(name, runs)}")
    for name, space in spaces.items():
        for option, value in corners(space):
            runs[name].options.check_one(option, value, f"sweep.spaces.{name}")


def _check_names(sections: dict[str, Entries]) -> None:
    """Refuse names that clash, or that are unsafe as paths and as words of a command."""
    seen = {NO_PARENT: "the word for no run"}
    for section, entries in sections.items():
        for name in entries:
            if not isinstance(name, str) or not _NAME.fullmatch(name):
                raise InputError(
                    f"{section}: {name!r} cannot be a name. Use up to 80 ASCII letters, digits, _ and -, "
                    "and not a bare number."
                )
            if name.lower() in seen:
                raise InputError(f"{section}.{name}: the name is taken by {seen[name.lower()]}.")
            seen[name.lower()] = f"{section}.{name}"


def _parse_run(
    name: str, section: str, entry: dict[str, Any], seed: int, corpora: dict[str, CorpusOptions]
) -> Run:
    where = f"{section}.{name}"
    keys = _RunKeys.parse({key: value for key, value in entry.items() if key in _RunKeys.model_fields}, where)
    try:
        preset = registry.find(keys.model)
    except InputError as error:
        raise InputError(f"{where}.model: {error}") from None
    if keys.corpus not in corpora:
        raise InputError(
            f"{where}.corpus: no corpus is called {keys.corpus!r}. {suggest(keys.corpus, corpora)}"
        )
    known = [*preset.model.options_type().model_fields, *_RunKeys.model_fields]
    for key in entry:
        if key not in known:
            raise InputError(f"{where}.{key}: unknown key. {suggest(key, known)}")
    options = preset.options(
        {key: value for key, value in entry.items() if key not in _RunKeys.model_fields}, where
    )
    check_data(preset, corpora[keys.corpus].kinds, where)
    # The vocabulary may turn out smaller than its limit, so the train stage checks again.
    check_size(preset, options, min(corpora[keys.corpus].vocabulary_size or 1, FEWEST_WORDS), where)
    check_extras(preset, corpora[keys.corpus].extras, where)
    if preset.model.supervised and not preset.model.needs and not corpora[keys.corpus].may_have_labels:
        raise InputError(f"{where}: {preset.name} needs labels, but corpora.{keys.corpus}.label is not set.")
    if section == "cooccurrence_runs" and not issubclass(preset.model, CountsPairs):
        raise InputError(f"{where}: {preset.name} does not {ability(CountsPairs)}. Move it to runs.")
    parents = {key: parent for key in PARENT_KEYS if (parent := getattr(keys, key)) != NO_PARENT}
    run_seed = seed if keys.seed is None else keys.seed
    return Run(name, section, keys.corpus, run_seed, preset, options, parents, keys.repeat, keys.optional)


def _parents_first(runs: dict[str, Run]) -> list[str]:
    for run in runs.values():
        for key, parent in run.parents.items():
            if parent not in runs:
                raise InputError(
                    f"{run.key}.{key}: no run is called {parent!r}. {suggest(parent, [*runs, NO_PARENT])}"
                )
    try:
        return list(
            TopologicalSorter({name: run.parents.values() for name, run in runs.items()}).static_order()
        )
    except CycleError as error:
        cycle = error.args[1][::-1]
        key = next(key for key, parent in runs[cycle[0]].parents.items() if parent == cycle[1])
        raise InputError(
            f"{runs[cycle[0]].key}.{key}: the runs form a cycle: {' -> '.join(cycle)}."
        ) from None


def _check_family(run: Run, runs: dict[str, Run]) -> None:
    check_parents(
        run.preset, run.options, {key: runs[name].preset.model for key, name in run.parents.items()}, run.key
    )
    if run.parents and run.section != "derived_runs":
        raise InputError(
            f"{run.key}.{next(iter(run.parents))}: a run that builds on another belongs in derived_runs, "
            "where DVC can see the link."
        )
    if "init_from" in run.parents and runs[run.parents["init_from"]].corpus != run.corpus:
        raise InputError(f"{run.key}.init_from: {run.parents['init_from']} is trained on another corpus.")
