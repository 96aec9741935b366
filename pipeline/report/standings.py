"""Rank runs on validation, and test each against the best on the test split."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from pipeline.records import Record, by_run
from pipeline.report.entries import Entry, by_leaderboard
from pipeline.report.jobs import add_job_standings
from pipeline.report.seeds import Seeds
from reprlab.evaluation.catalogue import RANKING, find_metric
from reprlab.evaluation.failure import retrieval_failure
from reprlab.evaluation.ranking import Contender, Standing, merit, rank_all
from reprlab.metrics.stability import topic_stability
from reprlab.metrics.uncertainty import LEVEL, Scores, interval

FORMAT_VERSION = 3


def standings(records: list[Record], rank_by: str | None) -> list[Entry]:
    """Return an entry per run, as docs/formats.md describes it, in the leaderboard's order."""
    runs = {name: Seeds(members) for name, members in by_run(records).items()}
    scores = {name: {m: run.scores("test", m) for m in run.names("test")} for name, run in runs.items()}
    ranking = [*filter(None, [rank_by]), *RANKING]
    entries = [_entry(seeds, ranking) for seeds in runs.values()]
    boards: dict[str, str] = {}
    for record in sorted(records, key=lambda record: record.plan["corpus"]):
        boards.setdefault(record.rows_hash, record.plan["corpus"])
    for entry in entries:
        entry["board"] = boards[runs[entry["run"]].first.rows_hash]
    for members in by_leaderboard(entries).values():
        _add_failures(members, runs)
    contenders = {entry["run"]: _contender(entry, runs[entry["run"]]) for entry in entries}
    field_sizes: dict[tuple[str, str], int] = {}
    for metric, names in rank_all(contenders):
        field_sizes |= {(metric, name): len(names) for name in names}
        not_failed = {
            name: contenders[name].standings[metric] for name in names if not contenders[name].has_failed
        }
        if find_metric(metric).headline and not_failed:
            _add_ties(metric, not_failed, runs)
    _add_margins(entries, runs, scores)

    def place(entry: Entry) -> tuple[Any, ...]:
        metric = entry["ranked_by"]
        group = entry["board"], entry["uses_labels"]
        if not metric:
            return *group, len(ranking), entry["run"]
        kind = runs[entry["run"]].kind(metric)
        field = field_sizes[metric, entry["run"]]
        return *group, ranking.index(metric), -field, kind, entry["figures"][metric]["rank"]

    entries.sort(key=place)
    rank_for_jobs(entries, records)
    return entries


def rank_for_jobs(entries: list[Entry], records: list[Record]) -> None:
    """Give these `entries` their standing for each job, from the `records` behind them."""
    runs = {name: Seeds(members) for name, members in by_run(records).items()}
    for entry in entries:
        entry["jobs"] = {}
    for members in by_leaderboard(entries).values():
        add_job_standings(members, runs)


def _contender(entry: Entry, seeds: Seeds) -> Contender:
    scores, summary = partial(seeds.scores, "test"), seeds.first.summary
    return Contender(
        entry["figures"],
        scores,
        entry["board"],
        entry["uses_labels"],
        summary,
        seeds.vocabulary,
        "failure" in entry,
        summary.get("usually_wins", ""),
        lambda metric: (name := seeds.choosing_name(metric), seeds.scores("validation", name)),
    )


def _entry(seeds: Seeds, ranking: list[str]) -> Entry:
    first, figures = seeds.first, seeds.standings()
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
        "usually_wins": first.summary.get("usually_wins", ""),
        "predicts": first.summary.get("predicts", False),
        "searches": first.summary.get("searches", "search_ndcg" in figures),
        "likelihood_kind": first.summary.get("likelihood_kind", ""),
        "likelihood_mixture": first.summary.get("likelihood_mixture", ""),
        "ranked_by": next((metric for metric in ranking if metric in seeds.names("validation")), ""),
        "figures": figures,
    }


def _add_ties(metric: str, standings: Mapping[str, Standing], runs: Mapping[str, Seeds]) -> None:
    """Record in the best standing the runs that tie with it on a `metric`.

    The advice may name a cheaper one of these, so they come from validation and not from test.
    """
    best = next(iter(standings.values()))["best"]
    name, sign = runs[best].choosing_name(metric), find_metric(metric).sign
    alike = [run for run in standings if run != best and runs[run].choosing_name(metric) == name]
    for run in alike:
        gap = interval(runs[run].scores("validation", name), runs[best].scores("validation", name))
        # What is taken off a run before ranking is taken off here too.
        handicap = max(0.0, standings[run].get("optimism", 0.0) - standings[best].get("optimism", 0.0))
        if gap and gap.p >= LEVEL and handicap <= max(0.0, sign * gap.low, sign * gap.high):
            standings[best].setdefault("ties", {})[run] = (gap.value, gap.low, gap.high)


def _add_margins(
    entries: list[Entry], runs: Mapping[str, Seeds], scores: Mapping[str, Mapping[str, Scores]]
) -> None:
    """Record each winner's margins on test over the baselines, or without any, over the runner-up.

    Of several runs that stand for one baseline, the best on validation counts.
    """
    for entry in entries:
        for metric, standing in entry["figures"].items():
            if (
                standing.get("rank") != 1
                or metric not in scores[entry["run"]]
                or not find_metric(metric).headline
            ):
                continue
            baselines = [
                e
                for e in entries
                if e["board"] == entry["board"] and "baseline" in runs[e["run"]].first.summary
            ]
            baselines = [
                e for e in baselines if "rank" in e["figures"].get(metric, {}) and metric in scores[e["run"]]
            ]
            baselines.sort(key=lambda other: -other["figures"][metric]["rank"])
            rivals = {runs[e["run"]].first.summary["baseline"]: e["run"] for e in baselines}
            for other in entries if not rivals else []:
                other_standing = other["figures"].get(metric, {})
                if (other_standing.get("best"), other_standing.get("rank")) == (
                    entry["run"],
                    2,
                ) and "test" in other_standing:
                    rivals = {"the runner-up": other["run"]}
            for name, run in rivals.items():
                if run != entry["run"] and (
                    gap := interval(scores[entry["run"]][metric], scores[run][metric])
                ):
                    standing.setdefault("margins", {})[name] = (run, gap.value, gap.low, gap.high)


def best_retrieval(entries: list[Entry]) -> float:
    """Return the best `ir_precision` on validation among the `entries` that saw no labels."""
    scores = (
        e["figures"].get("ir_precision", {}).get("validation", 0) for e in entries if not e["uses_labels"]
    )
    return max(scores, default=0)


def _add_failures(entries: list[Entry], runs: Mapping[str, Seeds]) -> None:
    """Mark the runs of one leaderboard that have failed.

    Where a class is no theme, as with sentiment, even the best router finds like texts no better than chance.
    So a run that leads in routing or in search has not failed, unless it routes at chance.
    """
    leaders = set()
    for metric in ("f1_macro", "ndcg_at_10"):
        scored = {
            e["run"]: standing for e in entries if "validation" in (standing := e["figures"].get(metric, {}))
        }
        leaders |= {max(scored, key=lambda run: merit(metric, scored[run]))} if scored else set()
    for entry in entries:
        summary = runs[entry["run"]].first.summary
        score = entry["figures"].get("ir_precision", {}).get("validation")
        failure = retrieval_failure(score, summary.get("retrieval_curve", []), best_retrieval(entries))
        if failure and (entry["run"] not in leaders or summary.get("at_chance")):
            entry["failure"] = failure
