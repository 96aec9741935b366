"""Two whole experiments: the settings and data that differ, and what that did to each run."""

import io
import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.records import Record
from pipeline.report.seeds import Seeds
from reprlab.data.corpus import LABEL_PREFIX
from reprlab.evaluation.catalogue import METRICS, find_metric
from reprlab.evaluation.resampling import on_shared_rows
from reprlab.metrics.uncertainty import LEVEL, Scores, holm, interval
from stages.workspace import HERE

# Unless others are asked for, the metrics by which the advice goes.
JOB_METRICS = ("ndcg_at_10", "f1_macro", "topic_nmi", "topic_completion", "ir_precision")


@dataclass(frozen=True)
class Experiment:
    """The results of one revision, by run. `read` gives any other file of that revision."""

    name: str
    runs: dict[str, list[Record]]
    evaluation: dict[str, Any]
    read: Callable[[Path], bytes]

    def settings(self) -> dict[str, Any]:
        """Return every setting under its path, with those that params.yaml leaves at their defaults."""
        settings = {f"evaluation.{key}": value for key, value in self.evaluation.get("protocol", {}).items()}
        for run, records in self.runs.items():
            plan = records[0].plan
            run_settings = {
                "model": plan["model"],
                "corpus": plan["corpus"],
                "seeds": [r.plan["seed"] for r in records],
            }
            run_settings |= plan["parents"] | plan["options"] | {"code": plan["code"][:8]}
            settings |= {f"{run}.{key}": value for key, value in run_settings.items()}
            settings |= {f"corpora.{plan['corpus']}.{k}": v for k, v in records[0].recipe["options"].items()}
        return settings

    def rows(self, corpus: str, split: str) -> list[tuple[str, str, str]]:
        """Return the id, the text and the labels of each row of a split."""
        from pyarrow.parquet import read_table

        table = read_table(io.BytesIO(self.read(HERE.corpora / corpus / f"{split}.parquet"))).to_pylist()
        return [
            (
                row["id"],
                row.get("text", ""),
                repr([sorted(labels) for column, labels in row.items() if column.startswith(LABEL_PREFIX)]),
            )
            for row in table
        ]


def differences(first: Experiment, second: Experiment) -> Iterator[str]:
    """Yield a line for each thing in which two experiments differ."""
    for experiment, other in ((first, second), (second, first)):
        if only := [run for run in experiment.runs if run not in other.runs]:
            yield f"Only {experiment.name} has {', '.join(only)}."
    first_settings, second_settings = first.settings(), second.settings()
    changed = [
        key
        for key in first_settings
        if key in second_settings and first_settings[key] != second_settings[key]
    ]
    yield from (
        f"{k}: {json.dumps(first_settings[k])}, then {json.dumps(second_settings[k])}"
        for k in changed
        if not k.endswith(".code")
    )
    if recoded := [key.removesuffix(".code") for key in changed if key.endswith(".code")]:
        yield f"Other code trained {', '.join(recoded)}."
    if first.evaluation.get("code") != second.evaluation.get("code"):
        yield "Other code scored the runs."
    earlier, later = (
        {records[0].plan["corpus"]: records[0] for records in side.runs.values()} for side in (first, second)
    )
    in_both = (name for name in earlier if name in later)
    for corpus in (name for name in in_both if earlier[name].rows_hash != later[name].rows_hash):
        for split in ("train", "validation", "test"):
            old, new = (Counter(row[1:] for row in side.rows(corpus, split)) for side in (first, second))
            if old != new:
                yield (
                    f"{corpus}, {split}: {old.total():,} rows, then {new.total():,}. "
                    f"{(old & new).total():,} have the same text and labels in both."
                )


def paired_runs(
    first: Experiment, second: Experiment, metrics: list[str] | None, split: str
) -> list[dict[str, Any]]:
    """Return a row for each run of both and each metric. A verdict is corrected for the number of runs."""
    rows: list[dict[str, Any]] = []
    for run in (name for name in first.runs if name in second.runs):
        a, b = Seeds(first.runs[run]), Seeds(second.runs[run])
        shared = [name for name in METRICS if name in a.names(split) and name in b.names(split)]
        usual = [m for m in JOB_METRICS if m in shared] or [m for m in shared if METRICS[m].headline]
        asked = [m for m in metrics or () if m in a.names(split) and m in b.names(split)]
        for metric in asked if metrics else usual:
            row: dict[str, Any] = {
                "run": run,
                "metric": metric,
                "first": a.mean(split, metric),
                "second": b.mean(split, metric),
            }
            scores = (
                _scores((first, second), (a, b), metric, split) if a.kind(metric) == b.kind(metric) else None
            )
            if scores and (gap := interval(*scores)):
                row |= {"first": float(scores[0].values.mean()), "second": float(scores[1].values.mean())}
                row |= {"difference": gap.value, "low": gap.low, "high": gap.high, "p": gap.p}
            rows.append(row | {"verdict": "not comparable"})
    for metric in {row["metric"] for row in rows}:
        tested = [row for row in rows if row["metric"] == metric and "p" in row]
        moved = [row for row in tested if row["low"] or row["high"]]
        for row in tested:
            row["verdict"] = "the same"
        for row, p in zip(moved, holm([row["p"] for row in moved]), strict=True):
            better = first if find_metric(metric).sign * row["difference"] > 0 else second
            row |= {"p": p, "verdict": f"{better.name} is better" if p < LEVEL else "cannot be told apart"}
    return rows


def _scores(
    sides: tuple[Experiment, ...], runs: tuple[Seeds, ...], metric: str, split: str
) -> list[Scores] | None:
    """Return the two runs' paired scores, or None if they do not compare.

    Where the data differs, only the held-out rows that both have, with the same labels, are compared.
    """
    if runs[0].first.rows_hash == runs[1].first.rows_hash:
        return [run.scores(split, metric) for run in runs]
    if find_metric(metric).measure == "relevance":
        return None  # a query's score is kept at one of its rows, and other documents make it another test
    places = []
    for side, run in zip(sides, runs, strict=True):
        rows = side.rows(run.first.plan["corpus"], split)
        ids = run.first.examples(split)["id"]
        by_id = {row[0]: row for row in rows}  # a large split is scored on a sample
        scored = rows if len(rows) == len(ids) else [by_id[id_] for id_ in ids]
        places.append({row[1:]: place for place, row in enumerate(scored)})
    shared = [key for key in places[0] if key in places[1]]
    tables = (
        [
            {
                name: [column[place_of[key]] for key in shared]
                for name, column in record.examples(split).items()
            }
            for record in run.records
        ]
        for place_of, run in zip(places, runs, strict=True)
    )
    return on_shared_rows(metric, *tables)
