"""Store a whole workspace as today's code leaves it: `python -m tests.formats.make_workspace <format>`.

It has results under two seeds, a sweep, DVC's cache, an MLflow store with a champion for each job and a
person's note, a week of corrections, exports, and what the commands keep and write. Run it on a release.
"""

import shutil
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import pandas as pd

from tests.pipeline.workspace import CHAIN, Workspace
from tests.samples import themed_rows, write_csv

FOLDER = Path(__file__).parent
# Stands for the workspace's folder in MLflow's database, which holds absolute paths.
PLACE = "file:///workspace"
NOTE, HER_NOTE = "mlflow.note.content", "Shown to the desk on Monday."
SECTIONS = CHAIN | {
    "corpora": {"themes": {"source": "themes.csv", "label": "label", "corrections": "corrections"}},
    "runs": {
        "unigram": CHAIN["runs"]["unigram"] | {"repeat": False},
        "ngrams": {"model": "ngrams", "corpus": "themes", "repeat": False},
    },
    "cooccurrence_runs": {"ppmi": CHAIN["cooccurrence_runs"]["ppmi"] | {"repeat": False}},
    "derived_runs": CHAIN["derived_runs"]
    | {
        name: {
            "model": model,
            "corpus": "themes",
            "prior": "none",
            "init_from": parent,
            "repeat": False,
            **more,
        }
        for name, model, parent, more in (
            ("themes", "clustered_topics", "ppmi", {"count": 3}),
            ("router", "probe", "nade", {}),
        )
    },
    "extra_seeds": [1],
    "sweep": {"metric": "perplexity", "trials": 2, "spaces": {"nade": {"hidden": [4]}}},
    "promotion": {"jobs": ["routing", "search", "topics"]},
}


def relocate(database, old, new):
    columns = [("experiments", "artifact_location"), ("runs", "artifact_uri")]
    columns += [
        ("logged_models", "artifact_location"),
        ("model_versions", "source"),
        ("model_versions", "storage_location"),
    ]
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        for table, column in columns:
            connection.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, new))
        connection.execute("VACUUM")


def unpack(version, path):
    with tarfile.open(FOLDER / f"workspace-{version}.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Debian 12's Python has none
        archive.extractall(path)
    relocate(path / "mlflow.db", PLACE, path.as_uri())
    workspace = Workspace(path)
    workspace.start_git()
    return workspace


def correct_a_week(workspace):
    """Route new rows. Then change the first label, accept the second, and relabel a row of the export."""
    new = [(f"n{number}", text) for number, (_, text, _) in enumerate(themed_rows(12, seed=7))]
    write_csv(workspace.path / "new.csv", new, ("id", "text"))
    workspace.run("reprlab", "predict", "best", "new.csv", "-o", "corrections/week1.csv")
    routed = pd.read_csv(workspace.path / "corrections/week1.csv", dtype=str)
    routed.loc[0, "label"], routed.loc[1, "accept"] = "tools", "x"
    routed.to_csv(workspace.path / "corrections/week1.csv", index=False)
    write_csv(workspace.path / "corrections/week2.csv", [("d0", "animals")], ("id", "label"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "workspace")
        made = Workspace.create(folder, **SECTIONS)
        shutil.copyfile(FOLDER.parents[1] / "prefect.yaml", folder / "prefect.yaml")
        (folder / "corrections").mkdir()
        made.repro()
        correct_a_week(made)
        made.repro()
        made.run("reprlab", "gc", "--yes")
        made.run("reprlab", "sweep")
        made.run("reprlab", "export", "ngrams", "routing", "--labels")
        made.run("reprlab", "export", "nade", "portable", "--labels")
        made.run("reprlab", "predict", "ppmi", "themes.csv", "-o", "routed.csv")
        made.run("reprlab", "search", "ppmi", "apple pear", "-o", "hits.csv")
        made.run("reprlab", "topics", "themes", "-o", "topics.csv")
        made.run("reprlab", "audit", "ppmi")
        noted = next(run for run in made.mlflow_runs()[::-1] if run.info.run_name == "nade")
        made.mlflow().set_tag(noted.info.run_id, NOTE, f"{noted.data.tags[NOTE]}\n\n{HER_NOTE}")
        relocate(folder / "mlflow.db", folder.as_uri(), PLACE)
        relocate(folder / "mlflow.db", str(folder), PLACE)  # the experiment that MLflow makes by itself
        # The page is large, and every run writes it again.
        left_out = {".git", "tmp", "__pycache__", "index.html"}
        with tarfile.open(FOLDER / f"workspace-{sys.argv[1]}.tar.xz", "x:xz") as archive:
            archive.add(
                folder, ".", filter=lambda entry: None if Path(entry.name).name in left_out else entry
            )
