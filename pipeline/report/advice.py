"""What to use for each job, by how much it beats the usual choices, and how to use it."""

from collections.abc import Mapping
from dataclasses import dataclass

from pipeline.records import Record
from pipeline.report.standings import Entry
from pipeline.report.verdict import on_novel_rows, ranked_on
from reprlab.evaluation.catalogue import find_metric, written
from reprlab.evaluation.ranking import merit

# Each job's metric, and the command that does it.
JOBS = {
    "For your queries": ("ndcg_at_10", 'reprlab search {} "your query"'),
    "For search": ("ir_precision", 'reprlab search {} "your query"'),
    "For classifying": ("f1_macro", "reprlab predict {} new.csv -o routed.csv"),
    "For topics": ("topic_quality", "reprlab topics {}"),
}


@dataclass(frozen=True)
class Advice:
    """The run to use for one job, and why."""

    job: str
    run: str
    sentences: list[str]
    command: str


def training_seconds(run: str, records: Mapping[str, list[Record]]) -> float | None:
    """Return the time to train a `run` and all that it builds on, or None if `records` lack some of that."""
    family = [run]
    for name in family:
        family += (
            [parent for parent in records[name][0].plan["parents"].values() if parent not in family]
            if name in records
            else []
        )
    seconds = [records[name][0].costs.get("train_seconds") if name in records else None for name in family]
    return None if None in seconds else round(sum(filter(None, seconds)), 3)


def advise(entries: list[Entry], records: Mapping[str, list[Record]]) -> list[Advice]:
    """Return advice for each job that the `entries` of one leaderboard were scored on."""
    cards = []
    for job, (metric, command) in JOBS.items():
        scored = [entry for entry in entries if {"rank", "test"} <= set(entry["figures"].get(metric, {}))]
        # A run that learned the labels would win retrieval by knowing the answers.
        scored = [entry for entry in scored if metric == "f1_macro" or not entry["uses_labels"]]
        if not scored:
            continue
        best = _best(scored, metric)
        usable = records[best["run"]][0].summary["encodes_new_input"] or metric == "topic_quality"
        cards.append(
            Advice(
                job,
                best["run"],
                _reasons(best, metric, records),
                command.format(best["run"]) * usable,
            )
        )
    return cards


def _best(scored: list[Entry], metric: str) -> Entry:
    """Topics compete only at an equal number, so there the largest contest decides."""
    leaders = [entry["figures"][metric]["best"] for entry in scored]

    def strength(entry: Entry) -> tuple[int, float]:
        found = entry["figures"][metric]
        field = leaders.count(entry["run"]) if find_metric(metric).compares_within else 0
        return field, merit(metric, found)

    return max(scored, key=lambda entry: (*strength(entry), -entry["figures"][metric]["rank"]))


def _reasons(best: Entry, metric: str, records: Mapping[str, list[Record]]) -> list[str]:
    own = best["figures"][metric]
    bounds = f" ({written(metric, own['low'])} to {written(metric, own['high'])})" if "low" in own else ""
    sentences = [
        f"It is first {ranked_on(own)}. {find_metric(metric).title} on test: "
        f"{written(metric, own['test'])}{bounds}.",
        *on_novel_rows(best, metric),
    ]
    for name, (run, gap, low, high) in own.get("margins", {}).items():
        outcome = "ahead of" if low > 0 else "behind" if high < 0 else "level with"
        span = f"{gap:+.3f}, from {low:+.3f} to {high:+.3f}"
        sentences.append(f"On test it is {outcome} {name} ({run}): {span}.")
    level = [best["run"], *own.get("ties", {})]
    costs = {run: seconds for run in level if (seconds := training_seconds(run, records)) is not None}
    if best["run"] in costs and (cheapest := min(costs, key=lambda run: costs[run])) != best["run"]:
        gap, low, high = own["ties"][cheapest]
        sentences.append(
            f"The cheapest run that ties with it {ranked_on(own)} is {cheapest} "
            f"({gap:+.3f}, from {low:+.3f} to {high:+.3f}), "
            f"which trains in {costs[cheapest]:.1f} s against {costs[best['run']]:.1f} s."
        )
    return sentences
