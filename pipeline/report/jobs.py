"""The jobs that a run is wanted for: which run is advised for each, and how the others stand against it."""

from collections.abc import Mapping
from dataclasses import dataclass

from pipeline.report.entries import Entry, JobStanding, by_leaderboard
from pipeline.report.seeds import Seeds
from reprlab.evaluation.catalogue import find_metric
from reprlab.evaluation.ranking import against_best, merit


@dataclass(frozen=True)
class UseCase:
    """One thing that a run is wanted for."""

    title: str
    # The first of these that the runs have decides it.
    metrics: tuple[str, ...]
    command: str
    # Whether a run that learned labels may be advised. On the other jobs it would know the answers.
    allows_labels: bool


USE_CASES = {
    "routing": UseCase("Routing", ("f1_macro",), "reprlab predict {} new.csv -o routed.csv", True),
    "topics": UseCase(
        "Topics", ("topic_nmi", "topic_completion", "topic_quality", "npmi"), "reprlab topics {}", False
    ),
    "search": UseCase("Search", ("ndcg_at_10",), 'reprlab search {} "your query"', True),
    "vectors": UseCase("Vectors", ("ir_precision",), "reprlab encode {} new.csv -o vectors.parquet", False),
}
# Where no query can test the runs, the first of these models that the field has is advised for search.
SEARCH_RULE = ("hybrid", "sentence_encoder", "bm25", "ngrams", "tfidf")


def winners(entries: list[Entry]) -> dict[str, tuple[Entry, str]]:
    """Return the advised run among one leaderboard's `entries` for each job, and the metric that chose it.

    The metric is empty where nothing could score the job. A run that has failed is never advised.
    """
    advised, not_failed = {}, [entry for entry in entries if "failure" not in entry]
    for name, job in USE_CASES.items():
        for metric in reversed(job.metrics):
            scored = [
                entry for entry in not_failed if {"rank", "test"} <= set(entry["figures"].get(metric, {}))
            ]
            if scored := [entry for entry in scored if job.allows_labels or not entry["uses_labels"]]:
                by_rule = [entry for entry in scored if is_advised_by_rule(entry, metric)]
                advised[name] = _best(by_rule or scored, metric), metric
        if (
            name == "routing"
            and name not in advised
            and (able := [e for e in not_failed if e.get("predicts")])
        ):
            advised[name] = able[0], ""
        if (
            name == "search"
            and name not in advised
            and (able := [e for e in not_failed if e.get("searches")])
        ):
            advised[name] = min(able, key=lambda entry: place_in_search_rule(entry["model"])), ""
    return advised


def is_advised_by_rule(entry: Entry, metric: str) -> bool:
    """Return whether an `entry` goes first on a `metric` that would favour models of words unduly."""
    return metric == "topic_completion" and entry.get("usually_wins") == "topic_nmi"


def place_in_search_rule(model: str) -> int:
    """Return how far down SEARCH_RULE a `model` comes."""
    return SEARCH_RULE.index(model) if model in SEARCH_RULE else len(SEARCH_RULE)


def advised_runs(entries: list[Entry]) -> dict[str, dict[str, str]]:
    """Return the run that `best` stands for, for each leaderboard of `entries` and each job."""
    return {
        board: {job: best["run"] for job, (best, _) in winners(members).items()}
        for board, members in by_leaderboard(entries).items()
    }


def champion_name(corpus: str, job: str) -> str:
    """Return the name in MLflow's registry of a corpus's champion for a `job`."""
    return f"{corpus}.{job}" if job in ("search", "topics") else corpus


def add_job_standings(entries: list[Entry], runs: Mapping[str, Seeds]) -> None:
    """Give each of one leaderboard's `entries` its rank for each job, and test it against the advised run."""
    for job, (best, metric) in winners(entries).items():
        field = _field(job, best, metric, entries, runs)
        tested = [entry["run"] for entry in field if metric]
        outcomes = (
            against_best(metric, {run: runs[run].scores("test", metric) for run in tested}) if metric else {}
        )
        for rank, entry in enumerate(field, 1):
            outcome = outcomes.get(entry["run"], {})
            standing = "best" if rank == 1 else "behind" if "failure" in entry else outcome.get("standing")
            entry["jobs"][job] = JobStanding(rank=rank, metric=metric, standing=standing or "untested")


def field_for(job: str, entries: list[Entry]) -> list[Entry]:
    """Return the `entries` that are ranked for a `job`, the advised one first."""
    return sorted((e for e in entries if job in e.get("jobs", {})), key=lambda e: e["jobs"][job]["rank"])


def _field(
    job: str, best: Entry, metric: str, entries: list[Entry], runs: Mapping[str, Seeds]
) -> list[Entry]:
    """Return the runs that can do a `job` and compare with the `best`, in order, and the failed ones last."""
    others = [entry for entry in entries if entry is not best]
    if not metric:
        by_rule = [e for e in others if job == "search" and e.get("searches") and e["model"] in SEARCH_RULE]
        return [best, *sorted(by_rule, key=lambda e: ("failure" in e, place_in_search_rule(e["model"])))]
    rivals = [
        entry
        for entry in others
        if {"rank", "test"} <= set(entry["figures"].get(metric, {}))
        and (USE_CASES[job].allows_labels or not entry["uses_labels"])
        and runs[entry["run"]].kind(metric) == runs[best["run"]].kind(metric)
    ]

    def place(entry: Entry) -> tuple[bool, bool, float]:
        standing = entry["figures"][metric]  # an ensemble leads its column unless it is surely beaten
        leads = entry.get("usually_wins") == metric and standing["rank"] == 1
        return "failure" in entry, not leads, -merit(metric, standing)

    return [best, *sorted(rivals, key=place)]


def _best(scored: list[Entry], metric: str) -> Entry:
    """Return the entry among `scored` to advise for a `metric`.

    Topics compete only at an equal number, so there the largest contest decides.
    """
    leaders = [entry["figures"][metric]["best"] for entry in scored]

    def strength(entry: Entry) -> tuple[int, bool, float, bool]:
        standing = entry["figures"][metric]
        field_size = leaders.count(entry["run"]) if find_metric(metric).compares_within else 0
        return field_size, standing["rank"] == 1, merit(metric, standing), not entry["uses_labels"]

    return max(scored, key=lambda entry: (*strength(entry), -entry["figures"][metric]["rank"]))
