"""Where things lie in a workspace, which is the current folder. dvc.yaml names the same paths."""

import os
from dataclasses import dataclass
from pathlib import Path

PARAMS = Path("params.yaml")
PLANS = Path("artifacts/plans")
RAW = Path("artifacts/raw")
CORPORA = Path("artifacts/corpora")
RECIPES = Path("artifacts/recipes")
COOCCURRENCE = Path("artifacts/cooccurrence")
REPORTS = Path("reports")
LEADERBOARD = REPORTS / "leaderboard.csv"
NO_PARENT = "none"


def home() -> Path:
    """The real workspace, also while DVC runs an experiment in a temporary copy of it."""
    return Path(os.environ.get("DVC_ROOT") or Path.cwd())


def state(*parts: str) -> Path:
    """Below the folder for what is neither versioned nor hashed, such as timings."""
    return home().joinpath(".reprlab", *parts)


def plan(stage: str, name: str | None = None) -> Path:
    return PLANS / (f"{stage}/{name}.json" if name else f"{stage}.json")


@dataclass(frozen=True)
class Job:
    """One training of a run."""

    run: str

    @property
    def model(self) -> Path:
        return Path("artifacts/models", self.run)

    @property
    def lineage(self) -> Path:
        return Path("artifacts/lineage", f"{self.run}.json")

    @property
    def results(self) -> Path:
        return Path("results", self.run)
