"""Eight weeks of a support desk, through the real commands: predict, correct what was unsure, run again.

`nights` counts how often one of two equally good routers is promoted over the other.
"""

import argparse
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

import reprlab
from benchmarks import corpora
from reprlab.evaluation import contest

CHAMPION = "models:/tickets@champion"
# Runs `reprlab` with these arguments in the workspace, and returns what it printed.
Command = Callable[..., str]


def megabytes(*folders: Path) -> float:
    """A file with several names counts once."""
    files = (file.stat() for folder in folders for file in folder.rglob("*") if file.is_file())
    return sum({file.st_ino: file.st_size for file in files}.values()) / 1e6


def play(
    folder: Path, run: Command, weeks: list[pd.DataFrame], untouched: pd.DataFrame, *, scrambled: int,
    precision: float = 0.95, night: Callable[[int], str] = lambda week: "run --nightly",
) -> Iterator[dict]:  # fmt: skip
    """Yield what each week did to the workspace in `folder`. Week 0 is its first run.

    In the week `scrambled` the labels get into the wrong rows, and a week later the desk mends that file.
    """
    untouched[["text"]].to_csv(folder.parent / "untouched.csv", index=False)
    mended = None
    for week, rows in enumerate([None, *weeks]):
        typed = 0
        if rows is not None:
            if mended:
                mended[1].to_csv(mended[0], index=False)
            rows[["text"]].to_csv(folder.parent / "new.csv", index=False)
            file = folder / f"corrections/week{week}.csv"
            run("predict", CHAMPION, "../new.csv", "-o", str(file), "--precision", str(precision))
            routed = pd.read_csv(file, dtype=str, keep_default_na=False)
            unsure = (routed["reason"] != "").to_numpy()
            routed.loc[unsure, "label"], typed = rows["label"].to_numpy()[unsure], int(unsure.sum())
            mended = (file, routed.copy()) if week == scrambled else None
            if mended:
                routed.loc[unsure, "label"] = np.random.default_rng(0).permutation(routed["label"][unsure])
            routed.to_csv(file, index=False)
        started = time.perf_counter()
        printed = run(*night(week).split())
        seconds, news = time.perf_counter() - started, json.loads((folder / ".reprlab/news.json").read_text())
        if promoted := "new champion" in news["promotion"][0]:
            run("predict", CHAMPION, "../untouched.csv", "-o", "../answers.csv")
        guesses = pd.read_csv(folder.parent / "answers.csv", dtype=str)["guess"].to_numpy()
        yield {
            "week": week,
            "typed": typed,
            "promoted": promoted,
            "right": guesses == untouched["label"].to_numpy(),
            "whole": "Only the runs in use" not in printed,
            "seconds": seconds,
            "megabytes": megabytes(folder),
            "news": news,
        }


def faults(played: list[dict], scrambled: int) -> list[str]:
    """The champion must gain, never fall by more than its interval, and not learn scrambled labels."""
    found = ["The champion did not gain."] * bool(played[-1]["right"].mean() <= played[0]["right"].mean())
    for before, after in pairwise(played):
        if after["right"].mean() < before["right"].mean() - reach(before["right"]):
            found.append(f"The champion fell in week {after['week']}.")
    return found + ["Scrambled labels were promoted."] * played[scrambled]["promoted"]


def reach(right: np.ndarray) -> float:
    return 1.96 * right.std() / len(right) ** 0.5


def registered_megabytes(folder: Path) -> float:
    from mlflow import MlflowClient

    from pipeline.tracking.stores import local_path

    client = MlflowClient(*[f"sqlite:///{folder / 'mlflow.db'}"] * 2)
    return megabytes(*(local_path(version.source) for version in client.search_model_versions()))


def equal_nights(rows: pd.DataFrame, nights: int, size: int) -> int:
    """Count the promotions between two routers that differ only in the seed of their word vectors."""
    promoted = 0
    for night in range(nights):
        corpus, entrants = reprlab.read_corpus(rows.sample(size, random_state=night), label="label"), []
        for seed in (2 * night, 2 * night + 1):
            router = reprlab.fit(
                "probe",
                corpus,
                init_from=reprlab.fit("skipgram", corpus, seed=seed, hidden=30, epochs=30),
                strengths=[100],
            )
            entrants.append(contest.Entrant.of(router, corpus))
        promoted += contest.judge(contest.compare_routers(*entrants, corpus), contest.ROUTING_METRIC).wins
    return promoted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["weeks", "nights"])
    parser.add_argument("--folder", type=Path, help="Where to leave the workspace.")
    parser.add_argument("--fine-tuning", action="store_true", help="Keep the run `tuned` in the field.")
    arguments = parser.parse_args()
    train, test = corpora.labelled_rows("banking77")
    if arguments.part == "nights":
        print(f"{equal_nights(train, 100, 1500)} of 100 nights promoted.")
        return
    train = train.sample(frac=1, random_state=0)
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.folder or Path(scratch)).absolute() / "desk"
        folder.mkdir(parents=True)

        def run(*words: str) -> str:
            done = subprocess.run(
                ["reprlab", *words], cwd=folder, capture_output=True, text=True, check=False
            )
            assert not done.returncode, done.stdout + done.stderr
            return done.stdout

        train[:2000].to_csv(folder / "tickets.csv", index=False)
        run("init", ".", "--corpus", "tickets.csv", "--label", "label", "--corrections", "corrections")
        field = (folder / "params.yaml").read_text()
        field = field if arguments.fine_tuning else re.sub(r"  tuned: .*\n", "", field)
        (folder / "params.yaml").write_text(f"{field}promotion: {{jobs: [routing, search, topics]}}\n")
        played, weeks = [], [train[start : start + 1000] for start in range(2000, 10_000, 1000)]
        print("| Week | Labels typed | Promoted | Accuracy | Runs | Time | Disk | Registered |")
        print("|---" * 8 + "|")
        for own in play(folder, run, weeks, test, scrambled=4):
            played.append(own)
            cells = [own["week"], own["typed"], "yes" if own["promoted"] else "no"]
            cells += [f"{own['right'].mean():.3f} ±{reach(own['right']):.3f}"]
            cells += ["all" if own["whole"] else "in use", f"{own['seconds']:.0f} s"]
            cells += [f"{size:.0f} MB" for size in (own["megabytes"], registered_megabytes(folder))]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
        print(
            *(
                f"{own['week']}: {line}"
                for own in played
                for lines in map(own["news"].get, ("data", "promotion", "failed"))
                for line in lines
            ),
            sep="\n",
        )
        print(*faults(played, 4), sep="\n")


if __name__ == "__main__":
    main()
