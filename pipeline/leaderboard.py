"""The report stage: reports/leaderboard.csv, and its short form for the terminal."""

import csv
import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from pipeline.records import Record, current_records
from reprlab.files import replacing
from stages import paths

# The first of these that a run has ranks it, on validation. 1 means that higher is better.
RANKING = {"pearson": 1, "ir_precision": 1, "perplexity": -1, "nll": -1, "npmi": 1}
SHOWN = {"ir_precision": "retrieval", "f1_macro": "F1", "accuracy": "accuracy", "perplexity": "perplexity",
         "nll": "NLL", "npmi": "NPMI", "pearson": "Pearson", "date_error": "date error"}  # fmt: skip


def run() -> None:
    rows = [_row(record) for record in ranked(current_records()[0])]
    metrics = list(
        dict.fromkeys(key for row in rows for key in row if key.startswith(("validation_", "test_")))
    )
    metrics.sort(key=lambda key: key.startswith("test_"))
    with replacing(paths.LEADERBOARD) as path, path.open("w", encoding="utf-8", newline="") as file:
        columns = ["run", "corpus", "model", "seed", *metrics, "likelihood_kind", "uses_labels"]
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def ranked(records: Iterable[Record]) -> list[Record]:
    """By corpus; models that saw labels apart; likelihoods only among their own kind."""

    def key(record: Record) -> tuple[Any, ...]:
        scores = record.metrics["validation"]
        place, metric = next(((i, name) for i, name in enumerate(RANKING) if name in scores), (math.inf, ""))
        kind = record.summary.get("likelihood_kind", "") if metric in ("perplexity", "nll") else ""
        score = -RANKING[metric] * scores[metric] if metric else 0
        return record.plan["corpus"], record.summary["uses_labels"], place, kind, score, record.job.run

    return sorted(records, key=key)


def _row(record: Record) -> dict[str, Any]:
    return {
        "run": record.job.run,
        **{key: record.plan[key] for key in ("corpus", "model", "seed")},
        **{
            f"{split}_{name}": value
            for split, scores in record.metrics.items()
            for name, value in scores.items()
        },
        "likelihood_kind": record.summary.get("likelihood_kind", ""),
        "uses_labels": record.summary["uses_labels"],
    }


def figure(metric: str, value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.1f}" if metric == "perplexity" else f"{value:.2f}" if metric == "nll" else f"{value:.3f}"


def show(records: Sequence[Record]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    console = Console(markup=False, highlight=False, width=max(120, Console().width))
    for corpus, group in groupby(ranked(records), lambda record: record.plan["corpus"]):
        members = list(group)
        shown: Mapping[str, str] = {
            m: h for m, h in SHOWN.items() if any(m in r.metrics["test"] for r in members)
        }
        table = Table("run", title=f"{corpus}: test figures, ranked on validation", box=box.SIMPLE)
        for heading in shown.values():
            table.add_column(heading, justify="right")
        table.add_column("note")
        for record in members:
            notes = [
                record.summary.get("likelihood_kind", ""),
                "trained on labels" * record.summary["uses_labels"],
            ]
            figures = (figure(metric, record.metrics["test"].get(metric)) for metric in shown)
            table.add_row(record.job.run, *figures, ", ".join(filter(None, notes)))
        console.print(table)
