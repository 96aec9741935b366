"""The standings as tables: CSV for programs, and Markdown, LaTeX and the terminal for people."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

from pipeline.records import Record, by_run
from pipeline.report.entries import Entry, by_leaderboard, headline_metrics
from pipeline.report.verdict import verdict
from reprlab.evaluation.assessment import NOVEL
from reprlab.evaluation.catalogue import find_metric, written
from reprlab.terminal import inert

MARKS = {"best": "*", "tied": "=", "ahead": "+"}
MEANINGS = {
    "best": "The best on validation",
    "tied": "Test cannot tell it from the best",
    "ahead": "Test puts it ahead of the best",
    "behind": "Test puts it behind the best",
}
LEGEND = (
    "Test scores with 95% intervals, ranked on validation. * marks the best on validation, = what test "
    "cannot tell from it (Holm-corrected), and + what test puts ahead of it. Likelihoods compete only "
    "within their kind, and runs that saw labels only with each other."
)


def legend(entries: list[Entry]) -> str:
    """Return what the marks in the table of these `entries` mean."""
    figures = [item for entry in entries for item in entry["figures"].items()]
    sentences = [LEGEND]
    if any("cross_validation" in standing for _, standing in figures):
        sentences.append("Validation is small, so retrieval and classifying are ranked by cross-validation.")
    if any(name.startswith(NOVEL) and "test" in standing for name, standing in figures):
        sentences.append("In brackets is the score on the test rows that repeat no earlier row.")
    return " ".join(sentences)


def margins(metric: str, value: float, low: float, high: float) -> str:
    """Return how far an interval reaches below and above a `value`, as one figure if the two are the same."""
    below, above = (written(metric, abs(end - value)) for end in (low, high))
    return f"±{below}" if below == above else f"-{below}/+{above}"


def cell(entry: Entry, metric: str) -> dict[str, str]:
    """Return the parts of a table's cell as text: the score, its interval, its mark, and the novel score."""
    standing = entry["figures"].get(metric, {})
    span = margins(metric, standing["test"], standing["low"], standing["high"]) if "low" in standing else ""
    novel = written(metric, entry["figures"].get(NOVEL + metric, {}).get("test"))
    return {
        "value": written(metric, standing.get("test")),
        "interval": span,
        "standing": standing.get("standing", "") if "test" in standing else "",
        "novel": novel and f"({novel})",
    }


def note(entry: Entry) -> str:
    """Return the text of a run's Note column, which `glossary` explains."""
    seeds, mixture = len(entry["seeds"]), entry.get("likelihood_mixture")
    parts = [
        "FAILED" if "failure" in entry else "",
        f"{seeds} seeds" if seeds > 1 else "",
        f"on {entry['corpus']}" if entry.get("board", entry["corpus"]) != entry["corpus"] else "",
        entry["likelihood_kind"],
        f"mixture of {mixture}" if mixture else "",
        "weighed on validation" if entry.get("chose_on_validation") else "",
        "saw labels" if entry["uses_labels"] else "",
    ]
    return ", ".join(filter(None, parts))


def rows(entries: list[Entry], *, brief: bool = False) -> list[list[str]]:
    """Return a heading, and a row per run. A `brief` cell has only its score and its mark."""
    metrics = headline_metrics(entries)

    def text(parts: dict[str, str]) -> str:
        marked = [parts["value"], parts["interval"], MARKS.get(parts["standing"]), parts["novel"]]
        return " ".join(filter(None, marked[::2] if brief else marked))

    body = ([entry["run"], *(text(cell(entry, name)) for name in metrics), note(entry)] for entry in entries)
    return [["Run", *(find_metric(metric).title for metric in metrics), "Note"], *body]


def markdown_text(text: str) -> str:
    """Return `text` so that Markdown shows it as it is."""
    return re.sub(r"[\\`*|<>\[\]]|\b_|_\b", r"\\\g<0>", text)


def markdown(entries: list[Entry]) -> str:
    """Return each leaderboard's verdict and table as Markdown."""
    parts = []
    for corpus, members in by_leaderboard(entries).items():
        heading, *body = (f"| {' | '.join(map(markdown_text, row))} |" for row in rows(members))
        table = "\n".join([heading, "|---" * (heading.count(" | ") + 1) + "|", *body])
        parts += [f"## {corpus}", markdown_text(" ".join(verdict(members))), table]
    return "\n\n".join([*parts, markdown_text(legend(entries))]) + "\n"


def summary_csv(entries: list[Entry]) -> str:
    """Return CSV with a row per run and metric."""
    columns = ["run", "corpus", "model", "seeds", "metric", "validation", "test", "low", "high", "spread"]
    columns += ["rank", "standing", "best", "gap", "gap_low", "gap_high", "p"]
    columns += ["likelihood_kind", "uses_labels", "cross_validation"]
    figures = (
        entry | {"seeds": len(entry["seeds"]), "metric": metric} | standing
        for entry in entries
        for metric, standing in entry["figures"].items()
    )
    return _csv(columns, figures)


def leaderboard_csv(entries: list[Entry], records: list[Record]) -> str:
    """Return CSV with a row per run and seed."""
    seeds, table = by_run(records), []
    for entry in entries:
        for record in seeds[entry["run"]]:
            figures = {
                f"{split}_{k}": v for split, scores in record.metrics.items() for k, v in scores.items()
            }
            ranked = {
                key: entry["figures"].get(entry["ranked_by"], {}).get(key) for key in ("rank", "standing")
            }
            table.append(entry | {"seed": record.plan["seed"]} | figures | ranked)
    names = dict.fromkeys(key for row in table for key in row)
    metrics = [key for split in ("validation_", "test_") for key in names if key.startswith(split)]
    closing = ["likelihood_kind", "uses_labels", "ranked_by", "rank", "standing"]
    return _csv(["run", "corpus", "model", "seed", *metrics, *closing], table)


def _csv(columns: list[str], table: Iterable[dict[str, Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [columns, *([inert(row.get(c)) for c in columns] for row in table)]
    )
    return text.getvalue()
