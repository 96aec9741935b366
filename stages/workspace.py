"""Where things lie in a workspace. dvc.yaml names the same paths, and nothing else spells them out."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from reprlab.errors import InputError
from reprlab.files import hash_path
from reprlab.privacy import withheld_bits, withhold

# The version of the files that `reprlab init` copies into a workspace. dvc.yaml states it.
WORKSPACE_FORMAT = 4
NO_PARENT = "none"


class Workspace:
    """The workspace in the folder `root`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.params, self.graph = root / "params.yaml", root / "dvc.yaml"
        self.artifacts, self.results, self.reports = root / "artifacts", root / "results", root / "reports"
        self.plans, self.raw = self.artifacts / "plans", self.artifacts / "raw"
        self.corpora, self.models = self.artifacts / "corpora", self.artifacts / "models"
        self.routers = self.artifacts / "routers"
        self.router_index = self.routers / "index.json"
        self.leaderboard, self.standings = self.reports / "leaderboard.csv", self.reports / "standings.json"
        self.headline = self.reports / "headline.json"
        self.tables, self.page = self.reports / "tables", self.reports / "index.html"
        # The page of the whole field, while the other shows only the runs in use.
        self.field_page = self.reports / "field.html"

    @classmethod
    def around(cls, path: Path) -> "Workspace | None":
        """Return the nearest workspace that is or holds `path`."""
        folders = (path.resolve(), *path.resolve().parents)
        return next((workspace for workspace in map(cls, folders) if workspace.graph.is_file()), None)

    def require(self) -> None:
        """Raise InputError unless the folder is a workspace."""
        if not self.graph.is_file():
            raise InputError(
                f"{self.root.absolute()} is not a workspace. Go to one, or make one with `reprlab init`."
            )

    def check_format(self) -> int:
        """Return the format that dvc.yaml states, and refuse one from a later release."""
        text = self.graph.read_text(encoding="utf-8")
        stated = re.search(r"^[^#\n]*\bworkspace_format: *(\d+)", text, re.MULTILINE)
        version = int(stated[1]) if stated else 1  # the first format stated none
        if version > WORKSPACE_FORMAT:
            raise InputError(
                f"This workspace is in format {version}, but this release reads up to {WORKSPACE_FORMAT}. "
                "Upgrade reprlab."
            )
        return version

    @property
    def home(self) -> Path:
        """The real workspace's folder, also while DVC runs an experiment in a temporary copy of it."""
        return Path((self is HERE and os.environ.get("DVC_ROOT")) or self.root.absolute())

    def state(self, *parts: str) -> Path:
        """Return the path `parts` in the folder of what is neither versioned nor hashed, such as timings."""
        return self.home.joinpath(".reprlab", *parts)

    @property
    def cache(self) -> Path:
        """The folder for `reprlab.cache`."""
        return self.state("computed")

    @property
    def news(self) -> Path:
        """The file that says what the last run found changed, and what it promoted."""
        return self.state("news.json")

    def plan(self, stage: str, name: str | None = None) -> Path:
        """Return the path of the plan of `stage`. A stage that has several plans needs the `name` of one."""
        return self.plans / (f"{stage}/{name}.json" if name else f"{stage}.json")

    def recipe(self, corpus: str) -> Path:
        """Return the file that records how a packed `corpus` was made."""
        return self.artifacts / f"recipes/{corpus}.json"

    def label_history(self, corpus: str) -> Path:
        """Return the file that holds the history of a corpus's labels."""
        return self.root / f"label_history/{corpus}.jsonl"

    def themes(self, corpus: str) -> tuple[Path, Path]:
        """Return the table of a corpus's themes, which a person may edit, and the file of their anchors."""
        return self.home / f"themes/{corpus}.csv", self.home / f"themes/{corpus}.json"

    def given_labels(self, corpus: str) -> Path:
        """Return the folder in which the labels that `predict` gave wait to join that history."""
        return self.home / f"label_history/{corpus}.given"

    def audit(self, corpus: Path) -> Path:
        """Return the file that holds the last audit of the packed corpus in the folder `corpus`."""
        return self.state("audits", f"{hash_path(corpus)}.json")

    def cooccurrence(self, run: str) -> Path:
        """Return the file that holds a run's co-occurrence matrix."""
        return self.artifacts / f"cooccurrence/{run}.npz"

    def keep_private(self, sources: list[Path]) -> None:
        """Close the folders that hold copies of the corpora to those who cannot read their `sources`.

        It takes the folders, because DVC sets the permissions of the files that it caches or restores.
        """
        if bits := withheld_bits(sources, self.artifacts):
            for folder in (self.artifacts, self.reports, self.state(), self.home / ".dvc/cache"):
                folder.mkdir(parents=True, exist_ok=True)
                withhold(bits, folder)


def copies_in(raw: Path, keys: Iterable[str]) -> dict[str, Path]:
    """Return the copy of each of a corpus's files in its `raw` folder, by the `keys` that name them."""
    return {key: next((raw / key).iterdir()) for key in keys}


# The current folder, in which the stages and the commands that run them work.
HERE = Workspace(Path())


@dataclass(frozen=True)
class Job:
    """One training. Its `name` is the run's, or `<run>.seed<n>` under an extra seed."""

    name: str
    workspace: Workspace = HERE

    @property
    def run(self) -> str:
        """The name of the run, without any extra seed."""
        return self.name.partition(".")[0]

    @property
    def trained(self) -> Path:
        """The folder of the model as training left it. Before format 3, that was the only one."""
        return (
            self.workspace.artifacts / "trained" / self.name
            if self.workspace.check_format() > 2
            else self.model
        )

    @property
    def model(self) -> Path:
        """The folder of the model with its topics, which is the one to use."""
        return self.workspace.models / self.name

    @property
    def lineage(self) -> Path:
        """The file that records what the model was made from."""
        return self.workspace.artifacts / f"lineage/{self.name}.json"

    @property
    def results(self) -> Path:
        """The folder of the evaluation's results."""
        return self.workspace.results / self.name

    @property
    def classifier(self) -> Path:
        """The file of the classifier that the evaluation fitted on its vectors, and scored."""
        return self.results / "details/classifier.safetensors"

    @property
    def router(self) -> Path:
        """The file of its router, if the route stage fits one."""
        return self.workspace.routers / f"{self.name}.safetensors"
