"""A study's results: the figures that the manual shows, and the code and settings that gave them."""

import json
from contextlib import chdir
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

from pipeline.records import by_run, current_records
from pipeline.report.seeds import Seeds
from pipeline.report.tables import margins
from pipeline.workspace.layout import RIVALS
from reprlab.evaluation.catalogue import find_metric, written
from reprlab.evaluation.settings import TASK_MODULES
from reprlab.files import hash_json, read_versioned, write_text
from reprlab.metrics.uncertainty import interval
from reprlab.syntax import syntax_hash
from stages.costs import processor
from stages.planning.code_hash import code_hash
from stages.planning.params import parse_params, read_yaml
from stages.planning.planner import model_modules

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "studies"
# Each study's params.yaml. `r8` is the one that `make run` uses.
STUDIES = {path.stem: path for path in sorted(FOLDER.glob("*.yaml"))} | {"r8": ROOT / "params.yaml"}
FORMAT_VERSION = 1


def fingerprint(study: str) -> str:
    """Return a hash of a study's settings, and of all the code that trains and scores its runs."""
    values = read_yaml(STUDIES[study])
    with chdir(FOLDER):
        modules = {module for run in parse_params(values).runs.values() for module in model_modules(run)}
    stages = (f"stages.{name}" for name in ("tokenize", "cooccur", "train", "topics", "evaluate"))
    rivals = RIVALS in STUDIES[study].read_text(encoding="utf-8") and syntax_hash(FOLDER / RIVALS)
    return hash_json([values, code_hash(*stages, *TASK_MODULES.values(), *modules), rivals])


def results_file(study: str) -> Path:
    """Return where a study's results are kept."""
    return FOLDER / "results" / f"{study}.json"


def recorded_fingerprint(study: str) -> str | None:
    """Return the fingerprint that a study had when it was last run, if it has results."""
    return stored(study).content["fingerprint"] if results_file(study).exists() else None


@dataclass(frozen=True)
class Figure:
    """A score on test, or the paired difference of two, with its 95% interval."""

    metric: str
    value: float
    low: float
    high: float

    def __format__(self, sign: str) -> str:
        """With the specifier `+`, it shows its sign."""
        number = f"{'+' * (sign == '+' and self.value >= 0)}{written(self.metric, self.value)}"
        return f"{number} {margins(self.metric, self.value, self.low, self.high)}"

    def against(self, other: float) -> str:
        """Return `ahead`, `behind`, or `tie` if the `other` value lies inside the interval."""
        if self.low <= other <= self.high:
            return "tie"
        return "ahead" if find_metric(self.metric).sign * (self.value - other) > 0 else "behind"


class Results:
    """The figures of one study, from its file in `studies/results/`."""

    def __init__(self, study: str) -> None:
        self.path = results_file(study)
        self.content = read_versioned(self.path, "study's results", FORMAT_VERSION)

    def score(self, run: str, metric: str) -> Figure:
        """Return a run's score on test."""
        return Figure(metric, *self._numbers("test", metric, run))

    def lead(self, first: str, second: str, metric: str) -> Figure:
        """Return the first run's score on test less the second's, on the same rows."""
        return Figure(metric, *self._numbers("test", metric, first, second))

    def validation(self, run: str, metric: str) -> float:
        """Return a run's score on validation."""
        return self._numbers("validation", metric, run)[0]

    def _numbers(self, split: str, metric: str, *runs: str) -> list[float]:
        return self.content["figures"][f"{split} {metric} {' - '.join(runs)}"]


class Recording(Results):
    """Reads figures from the finished workspace in the current folder, and keeps those that are asked for."""

    def __init__(self, study: str) -> None:
        self.path, records = results_file(study), by_run(current_records()[0])
        self.runs = {run: Seeds(seeds) for run, seeds in records.items()}
        self.content: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "fingerprint": fingerprint(study),
            "day": date.today().isoformat(),
            "processor": processor(),
            "figures": {},
        }

    def _numbers(self, split: str, metric: str, *runs: str) -> list[float]:
        first, *others = (self.runs[run].scores(split, metric) for run in runs)
        found = interval(first, *others)
        numbers = [found.value, found.low, found.high] if found else [float(first.values.mean())] * 3
        self.content["figures"][f"{split} {metric} {' - '.join(runs)}"] = [round(n, 7) for n in numbers]
        return super()._numbers(split, metric, *runs)

    def save(self) -> None:
        """Write the file, with one figure on each line."""
        lines = (f"  {json.dumps(key)}: {value}" for key, value in sorted(self.content["figures"].items()))
        head = json.dumps(self.content | {"figures": "FIGURES"}, indent=1)
        write_text(self.path, head.replace('"FIGURES"', "{\n" + ",\n".join(lines) + "\n }") + "\n")


stored = cache(Results)
