"""Where things lie in a workspace, which is the current folder. dvc.yaml names the same paths."""

import os
from dataclasses import dataclass
from pathlib import Path

from reprlab.errors import InputError
from reprlab.privacy import withheld_bits, withhold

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
    """Return the real workspace, also while DVC runs an experiment in a temporary copy of it."""
    return Path(os.environ.get("DVC_ROOT") or Path.cwd())


def require_workspace() -> None:
    """Raise InputError unless the current folder is a workspace."""
    if not Path("dvc.yaml").is_file():
        raise InputError(f"{Path.cwd()} is not a workspace. Go to one, or make one with `reprlab init`.")


def keep_private(workspace: Path, sources: list[Path]) -> None:
    """Close the folders of a `workspace` that hold copies of its corpora to those who cannot read `sources`.

    It takes the folders, because DVC sets the permissions of the files that it caches or restores.
    """
    if bits := withheld_bits(sources, workspace / "artifacts"):
        for folder in (workspace / name for name in ("artifacts", "reports", ".reprlab", ".dvc/cache")):
            folder.mkdir(parents=True, exist_ok=True)
            withhold(bits, folder)


def state(*parts: str) -> Path:
    """Return the path `parts` below the folder for what is neither versioned nor hashed, such as timings."""
    return home().joinpath(".reprlab", *parts)


def plan(stage: str, name: str | None = None) -> Path:
    """Return the path of the plan of `stage`. A stage that has several plans needs the `name` of one."""
    return PLANS / (f"{stage}/{name}.json" if name else f"{stage}.json")


@dataclass(frozen=True)
class Job:
    """One training. Its `name` is the run's, or `<run>.seed<n>` under an extra seed."""

    name: str

    @property
    def run(self) -> str:
        """Return the name of the run, without any extra seed."""
        return self.name.partition(".")[0]

    @property
    def model(self) -> Path:
        """Return the folder of the trained model."""
        return Path("artifacts/models", self.name)

    @property
    def lineage(self) -> Path:
        """Return the file that records what the model was made from."""
        return Path("artifacts/lineage", f"{self.name}.json")

    @property
    def results(self) -> Path:
        """Return the folder of the evaluation's results."""
        return Path("results", self.name)
