"""Six weeks in which a ticket system stores the queue that we chose, and exports it as if it were true.

Each week `best` routes 1,000 new rows of banking77 at a precision of 0.95. People label what it refuses, and
notice half of its mistakes. Precision and coverage are those on the test file, which it never holds.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.bad_nights import run, start
from benchmarks.corpora import labelled_rows

FIRST_ROWS, WEEKLY_ROWS, WEEKS, NOTICED = 2000, 1000, 6, 0.5


def main() -> None:
    (train, test), rng = labelled_rows("banking77"), np.random.default_rng(0)
    train = train.sample(frac=1, random_state=0).assign(id=[f"T-{n}" for n in range(len(train))])
    with tempfile.TemporaryDirectory() as scratch:
        start(desk := Path(scratch, "desk"), export := train[:FIRST_ROWS], "label", "sentence_encoder")

        def routed(rows: pd.DataFrame) -> np.ndarray:
            rows.drop(columns="label").to_csv(Path(scratch, "new.csv"), index=False)
            done = run(desk, "predict", "best", "../new.csv", "-o", "../routed.csv", "--precision", "0.95")
            assert not done.returncode, done.stderr
            return pd.read_csv(Path(scratch, "routed.csv"), keep_default_na=False)["label"].to_numpy()

        print("| Week | Rows | Precision | Coverage |")
        for week in range(WEEKS + 1):
            if week:
                new = train[len(export) : len(export) + WEEKLY_ROWS]
                labels = routed(new)
                is_typed = (labels == "") | (rng.random(len(new)) < NOTICED)
                export = pd.concat([export, new.assign(label=np.where(is_typed, new["label"], labels))])
                export.to_csv(desk / "tickets.csv", index=False)
                run(desk, "repro").check_returncode()
            labels = routed(test.assign(id=[f"test-{n}" for n in range(len(test))]))
            precision = (labels == test["label"])[labels != ""].mean()
            print(f"| {week} | {len(export):,} | {precision:.3f} | {np.mean(labels != ''):.3f} |", flush=True)


if __name__ == "__main__":
    main()
