"""Where things lie in a workspace, which is the current folder. dvc.yaml names the same paths."""

import os
from dataclasses import dataclass
from pathlib import Path

from reprlab.errors import InputError

PARAMS = Path("params.yaml")
PLANS = Path("artifacts/plans")
RAW = Path("artifacts/raw")
CORPORA = Path("artifacts/corpora")
RECIPES = Path("artifacts/recipes")
COOCCURRENCE = Path("artifacts/cooccurrence")
REPORTS = Path("reports")
LEADERBOARD = REPORTS / "leaderboard.csv"
STANDINGS = REPORTS / "standings.json"
TABLES = REPORTS / "tables"
PAGE = REPORTS / "index.html"
NO_PARENT = "none"


def home() -> Path:
    """The real workspace, also while DVC runs an experiment in a temporary copy of it."""
    return Path(os.environ.get("DVC_ROOT") or Path.cwd())


def require_workspace() -> None:
    """Raise InputError unless the current folder is a workspace."""
    if not Path("dvc.yaml").is_file():
        raise InputError(f"{Path.cwd()} is not a workspace. Go to one, or make one with `reprlab init`.")


def state(*parts: str) -> Path:
    """Below the folder for what is neither versioned nor hashed, such as timings."""
    return home().joinpath(".reprlab", *parts)


def plan(stage: str, name: str | None = None) -> Path:
    return PLANS / (f"{stage}/{name}.json" if name else f"{stage}.json")


@dataclass(frozen=True)
class Job:
    """One training: a run's own, or `<run>.seed<n>` under an extra seed."""

    name: str

    @property
    def run(self) -> str:
        return self.name.partition(".")[0]

    @property
    def model(self) -> Path:
        return Path("artifacts/models", self.name)

    @property
    def lineage(self) -> Path:
        return Path("artifacts/lineage", f"{self.name}.json")

    @property
    def results(self) -> Path:
        return Path("results", self.name)
