"""The field study's tables, from a workspace in which `dvc repro` has finished it."""

import argparse
import os
from pathlib import Path
from statistics import mean

from pipeline.records import by_run, current_records
from pipeline.report import tables
from pipeline.report.comparison import compare_records
from pipeline.report.entries import by_leaderboard
from pipeline.report.seeds import Seeds
from reprlab.files import read_json
from stages.workspace import HERE

RIVALS = ("encoder", "ngrams", "docnade", "docnadee")
OURS = ("fusion", "no_docnade", "adapted", "student")
# The run that is judged on each metric.
JUDGED = {"ir_precision": "adapted", "precision_at_10": "adapted", "f1_macro": "fusion"}


def print_table(rows: list[list[str]]) -> None:
    for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]:
        print(f"| {' | '.join(row)} |")
    print()


def gap(first: str, second: str, metric: str) -> tuple[float, str]:
    """The paired test difference, and the same in words; a tie is marked."""
    runs = by_run(current_records()[0])
    (row,) = compare_records(first, Seeds(runs[first]), second, Seeds(runs[second]), [metric], "test")
    reach, tie = (row["high"] - row["low"]) / 2, " (tie)" * (row["low"] <= 0 <= row["high"])
    return row["difference"], f"{row['difference']:+.3f} ±{reach:.3f}{tie}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    os.chdir(parser.parse_args().workspace)
    entries = read_json(HERE.standings)["runs"]
    corpora, runs = list(by_leaderboard(entries)), {entry["run"]: entry for entry in entries}

    def test(corpus: str, name: str, metric: str) -> float:
        return runs[f"{corpus}_{name}"]["figures"][metric]["test"]

    for metric, judged in JUDGED.items():
        rows = [[metric, *corpora]]
        for name in (*RIVALS, *OURS):
            cells = (tables.cell(runs[f"{corpus}_{name}"], metric) for corpus in corpora)
            rows.append([f"`{name}`", *(f"{cell['value']} {cell['interval']}" for cell in cells)])
        # The rival is the best on test, which can only make the gap look smaller.
        best = {corpus: max(RIVALS, key=lambda name: test(corpus, name, metric)) for corpus in corpora}
        gaps = [gap(f"{corpus}_{judged}", f"{corpus}_{best[corpus]}", metric) for corpus in corpora]
        rows.append(
            [f"`{judged}` less the best rival (mean {mean(g for g, _ in gaps):+.3f})", *(t for _, t in gaps)]
        )
        gaps = [gap(f"{corpus}_fusion", f"{corpus}_no_docnade", metric) for corpus in corpora]
        rows.append(
            [f"What DocNADE adds (mean {mean(g for g, _ in gaps):+.3f})", *(text for _, text in gaps)]
        )
        if metric == "ir_precision":
            shares = (test(c, "student", metric) / test(c, "adapted", metric) for c in corpora)
            rows.append(["`student` as a share of its teacher", *(f"{share:.1%}" for share in shares)])
        print_table(rows)


if __name__ == "__main__":
    main()
