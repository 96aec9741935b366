"""Store a whole workspace as today's code leaves it: `python -m tests.formats.make_workspace <format>`.

It has results under two seeds, a sweep, DVC's cache and an MLflow store with a champion. Run it on a release.
"""

import shutil
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from tests.pipeline.workspace import CHAIN, Workspace

FOLDER = Path(__file__).parent
# Stands for the workspace's folder in MLflow's database, which holds absolute paths.
PLACE = "file:///workspace"
SECTIONS = CHAIN | {
    "runs": {"unigram": CHAIN["runs"]["unigram"] | {"repeat": False}},
    "cooccurrence_runs": {"ppmi": CHAIN["cooccurrence_runs"]["ppmi"] | {"repeat": False}},
    "extra_seeds": [1],
    "sweep": {"metric": "perplexity", "trials": 2, "spaces": {"nade": {"hidden": [4]}}},
    "promotion": {"metric": "ir_precision"},
}


def relocate(database, old, new):
    columns = [("experiments", "artifact_location"), ("runs", "artifact_uri")]
    columns += [("model_versions", "source"), ("model_versions", "storage_location")]
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        for table, column in columns:
            connection.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, new))
        connection.execute("VACUUM")


def unpack(version, path):
    with tarfile.open(FOLDER / f"workspace-{version}.tar.xz") as archive:
        archive.extractall(path, filter="data")
    relocate(path / "mlflow.db", PLACE, path.as_uri())
    workspace = Workspace(path)
    workspace.start_git()
    return workspace


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "workspace")
        made = Workspace.create(folder, **SECTIONS)
        shutil.copyfile(FOLDER.parents[1] / "prefect.yaml", folder / "prefect.yaml")
        made.repro()
        made.run("reprlab", "sweep")
        relocate(folder / "mlflow.db", folder.as_uri(), PLACE)
        # The page is large, and every run writes it again.
        left_out = {".git", "tmp", "__pycache__", "index.html"}
        with tarfile.open(FOLDER / f"workspace-{sys.argv[1]}.tar.xz", "x:xz") as archive:
            archive.add(
                folder, ".", filter=lambda entry: None if Path(entry.name).name in left_out else entry
            )
