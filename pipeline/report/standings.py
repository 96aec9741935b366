"""Rank runs on validation, and test each against the best on the test split."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict

from pipeline.records import Record, by_run
from pipeline.report.seeds import Seeds
from reprlab.evaluation.catalogue import METRICS, RANKING, base_name, find_metric
from reprlab.metrics.stability import topic_stability
from reprlab.metrics.uncertainty import LEVEL, Scores, holm, interval

FORMAT_VERSION = 1


class Standing(TypedDict, total=False):
    """One metric of one run; docs/formats.md explains the keys."""

    validation: float
    # Taken off `validation` before ranking, for a run that chose settings on validation.
    optimism: float
    test: float
    low: float
    high: float
    spread: float
    rank: int
    best: str
    standing: str
    gap: float
    gap_low: float
    gap_high: float
    p: float


class Entry(TypedDict):
    """One run, over all its seeds."""

    run: str
    corpus: str
    # Runs on the same rows and splits share a leaderboard, which is named after the first of their corpora.
    board: NotRequired[str]
    chose_on_validation: NotRequired[bool]
    model: str
    seeds: list[int]
    uses_labels: bool
    likelihood_kind: str
    ranked_by: str
    figures: dict[str, Standing]


def standings(records: list[Record], rank_by: str | None) -> list[Entry]:
    """An entry per run, as docs/formats.md describes it, in the leaderboard's order."""
    runs = {name: Seeds(members) for name, members in by_run(records).items()}
    scores = {name: seeds.scores("test") for name, seeds in runs.items()}
    ranking = [*filter(None, [rank_by]), *RANKING]
    entries = [_entry(seeds, scores[name], ranking) for name, seeds in runs.items()]
    boards: dict[str, str] = {}
    for record in sorted(records, key=lambda record: record.plan["corpus"]):
        boards.setdefault(record.rows_hash, record.plan["corpus"])
    contests: defaultdict[tuple[Any, ...], list[Entry]] = defaultdict(list)
    for entry in entries:
        seeds = runs[entry["run"]]
        entry["board"] = boards[seeds.first.rows_hash]
        for metric, found in entry["figures"].items():
            if base_name(metric) in METRICS and "validation" in found:
                contests[metric, entry["board"], entry["uses_labels"], seeds.kind(metric)].append(entry)
                if optimism := seeds.optimism(metric):
                    found["optimism"] = optimism
    for (metric, *_), members in contests.items():
        _judge(metric, members, scores)

    def place(entry: Entry) -> tuple[Any, ...]:
        metric = entry["ranked_by"]
        group = entry["board"], entry["uses_labels"]
        if not metric:
            return *group, len(ranking), entry["run"]
        kind = runs[entry["run"]].kind(metric)
        field = len(contests[metric, *group, kind])
        return *group, ranking.index(metric), -field, kind, entry["figures"][metric]["rank"]

    return sorted(entries, key=place)


def _entry(seeds: Seeds, scores: Mapping[str, Scores], ranking: list[str]) -> Entry:
    first, figures = seeds.first, defaultdict[str, Standing](Standing)
    for metric in seeds.metrics("validation"):
        figures[metric]["validation"] = float(seeds.values("validation", metric).mean())
    for metric, found in scores.items():
        figures[metric]["test"] = float(found.values.mean())
        if bounds := interval(found):
            figures[metric] |= {"low": bounds.low, "high": bounds.high}
        if len(found.values) > 1:
            figures[metric]["spread"] = float(found.values.std(ddof=1))
    if len(seeds.records) > 1 and "topics" in first.summary:
        topics = [[topic["words"] for topic in record.summary["topics"]] for record in seeds.records]
        stability = topic_stability(topics)
        figures["topic_stability"] = {"validation": stability, "test": stability}
    return {
        "run": first.job.run,
        "corpus": first.plan["corpus"],
        "model": first.plan["model"],
        "seeds": [record.plan["seed"] for record in seeds.records],
        "uses_labels": first.summary["uses_labels"],
        "chose_on_validation": "selection" in first.summary,
        "likelihood_kind": first.summary.get("likelihood_kind", ""),
        "ranked_by": next((metric for metric in ranking if metric in seeds.metrics("validation")), ""),
        "figures": dict(figures),
    }


def _judge(metric: str, members: list[Entry], scores: Mapping[str, Mapping[str, Scores]]) -> None:
    """Validation names the best, so the test split that judges the gaps has chosen nothing."""
    sign = find_metric(metric).sign

    def merit(entry: Entry) -> float:
        return sign * entry["figures"][metric]["validation"] - entry["figures"][metric].get("optimism", 0.0)

    members.sort(key=lambda entry: (-merit(entry), entry["run"]))
    best, gaps = members[0]["run"], []
    for rank, entry in enumerate(members, 1):
        found = entry["figures"][metric]
        found |= {"rank": rank, "best": best, "standing": "best" if rank == 1 < len(members) else ""}
        both = [scores[run][metric] for run in (entry["run"], best) if metric in scores[run]]
        if rank > 1 and len(both) == 2 and (gap := interval(*both)):
            gaps.append((found, gap))
    for (found, gap), p in zip(gaps, holm([gap.p for _, gap in gaps]), strict=True):
        standing = "tied" if p >= LEVEL else "ahead" if sign * gap.value > 0 else "behind"
        found |= {"standing": standing, "gap": gap.value, "gap_low": gap.low, "gap_high": gap.high, "p": p}


def by_corpus(entries: list[Entry]) -> dict[str, list[Entry]]:
    """Return the entries of each leaderboard, by its name."""
    boards: dict[str, list[Entry]] = {}
    for entry in entries:
        boards.setdefault(entry.get("board", entry["corpus"]), []).append(entry)
    return boards


def headline_metrics(entries: list[Entry]) -> list[str]:
    """The figure that ranks them comes first."""
    names = [entry["ranked_by"] for entry in entries[:1]] + [
        name for name in METRICS if METRICS[name].headline
    ]
    return [name for name in dict.fromkeys(names) if any(name in entry["figures"] for entry in entries)]
