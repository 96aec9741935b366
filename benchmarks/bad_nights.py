"""Exports that were cut, and exports that have only moved on, through the real commands.

`cut` gives a workspace twenty cut exports of banking77, and scores `best` and the champion after each.
`ordinary` rolls a window over three weeks of Mozilla's bug titles, and counts the holds.
"""

import argparse
import shutil
import subprocess
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from benchmarks.corpora import labelled_rows
from benchmarks.weeks import CHAMPION, reach
from reprlab.data.sources import File

LOST_SHARES = (0.05, 0.08, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)
ROWS, NIGHTS = 1500, 20


def run(folder: Path, *words: str) -> subprocess.CompletedProcess:
    return subprocess.run(["reprlab", *words], cwd=folder, capture_output=True, text=True, check=False)


def is_held(folder: Path) -> bool:
    """Run the pipeline, and return whether it was held."""
    done = run(folder, "repro")
    assert not done.returncode or "on hold" in done.stdout + done.stderr, done.stdout + done.stderr
    return bool(done.returncode)


def start(folder: Path, rows: pd.DataFrame, label: str, model: str = "ngrams") -> None:
    """Make a workspace with one run of a `model`, and its champion."""
    folder.mkdir()
    rows.to_csv(folder / "tickets.csv", index=False)
    run(folder, "init", ".", "--no-git").check_returncode()
    params = {
        "extra_seeds": [],
        "corpora": {"tickets": {"source": "tickets.csv", "label": label}},
        "runs": {model: {"model": model, "corpus": "tickets"}},
        "cooccurrence_runs": {},
        "derived_runs": {},
        "evaluation": {"skip": ["search", "few_labels", "clustering", "pictures"]},
        "promotion": {"jobs": ["routing"]},
    }
    YAML().dump(params, folder / "params.yaml")
    assert not is_held(folder)


def cut(scratch: Path) -> None:
    train, test = labelled_rows("banking77")
    whole = train.sample(ROWS, random_state=0)
    test[["text"]].to_csv(scratch / "new.csv", index=False)

    def right(folder: Path, model: str) -> np.ndarray:
        run(folder, "predict", model, "../new.csv", "-o", "../answers.csv").check_returncode()
        return pd.read_csv(scratch / "answers.csv")["guess"].to_numpy() == test["label"].to_numpy()

    start(desk := scratch / "desk", whole, "label")
    shutil.copytree(desk, scratch / "before")
    first = right(desk, "best")
    print(f"Before: {first.mean():.3f} ±{reach(first):.3f}\n| Sorted by | Lost | Held | best | Champion |")
    for order, lost in product(("class", "time"), LOST_SHARES):
        rows = whole.sort_values("label", kind="stable") if order == "class" else whole
        rows[: round(ROWS * (1 - lost))].to_csv(desk / "tickets.csv", index=False)
        held, scores = is_held(desk), (f"{right(desk, model).mean():.3f}" for model in ("best", CHAMPION))
        print(f"| {order} | {lost:.0%} | {held} | {' | '.join(scores)} |", flush=True)
        shutil.rmtree(desk)
        shutil.copytree(scratch / "before", desk)


def ordinary(scratch: Path) -> None:
    """Each export has the last seven days. Three weeks give twenty of them, one every sixteen hours."""
    bugs = pd.read_csv(File(path="data/bugzilla/mozilla.csv").local_path(), parse_dates=["created"])
    bugs, week = bugs.rename(columns={"title": "text"}), pd.Timedelta(days=7)
    ends = pd.date_range(bugs["created"].min() + week, bugs["created"].max(), NIGHTS + 1)
    exports = [bugs[bugs["created"].between(end - week, end)] for end in ends]
    start(desk := scratch / "desk", exports[0], "product")
    for export in exports[1:]:
        export.to_csv(desk / "tickets.csv", index=False)
        print(f"{len(export):,} rows: {'held' if is_held(desk) else 'ran'}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["cut", "ordinary"])
    with tempfile.TemporaryDirectory() as folder:
        {"cut": cut, "ordinary": ordinary}[parser.parse_args().part](Path(folder))
