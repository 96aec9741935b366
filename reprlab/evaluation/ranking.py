"""Rank runs on validation, and test each against the best on the test split."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypedDict

from reprlab.evaluation.catalogue import METRICS, base_name, find_metric
from reprlab.metrics.uncertainty import LEVEL, Scores, holm, interval


class Standing(TypedDict, total=False):
    """One metric of one run; docs/formats.md explains the keys."""

    validation: float
    # Ranks the run instead, where validation is too small.
    cross_validation: float
    # Taken off `validation` before ranking, if the run chose settings on it or was not cross-validated.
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
    # For the best run, over each usual choice on test: that one's run, the gap and its interval.
    margins: dict[str, tuple[str, float, float, float]]
    # For the best run, each run that validation cannot put below it, with the gap there and its interval.
    ties: dict[str, tuple[float, float, float]]


def merit(metric: str, standing: Standing) -> float:
    """Return the number that ranks a run on `metric`, highest first. Test has no part in it."""
    chosen_on = standing.get("cross_validation", standing["validation"])
    return find_metric(metric).sign * chosen_on - standing.get("optimism", 0.0)


class Contender(NamedTuple):
    """A run as the leaderboard ranks it."""

    standings: Mapping[str, Standing]
    # Gives its scores on a metric of the test split.
    test_scores: Callable[[str], Scores]
    # Runs compete only if they were scored on the same rows, and either all saw labels or none did.
    rows: str
    saw_labels: bool
    # What the evaluation noted beside the metrics, such as a likelihood's kind; and its vocabulary's hash.
    details: Mapping[str, Any]
    vocabulary: str
    has_failed: bool = False
    # The metric on which its kind usually wins, and its scores on a metric of the rows that it is chosen on.
    usually_wins: str = ""
    choosing_scores: Callable[[str], tuple[str, Scores]] | None = None


def kind_of(metric: str, details: Mapping[str, Any], vocabulary: str) -> str:
    """Return what runs must share to compare on `metric`: for a likelihood, its kind and vocabulary."""
    key = find_metric(metric).compares_within
    words = f" over the words {vocabulary}" if key == "likelihood_kind" else ""
    return f"{details.get(key, '')}{words}" if key else ""


def rank_all(contenders: Mapping[str, Contender]) -> list[tuple[str, list[str]]]:
    """Rank the runs on every metric, each among those that it compares with, and fill in their standings.

    Returns:
        Each contest: its metric, and the runs that took part.
    """
    contests: defaultdict[tuple[str, str, bool, str], list[str]] = defaultdict(list)
    for name, run in contenders.items():
        for metric, standing in run.standings.items():
            if base_name(metric) in METRICS and "validation" in standing and not find_metric(metric).unranked:
                kind = kind_of(metric, run.details, run.vocabulary)
                contests[metric, run.rows, run.saw_labels, kind].append(name)
    for (metric, *_), names in contests.items():
        standings = {name: contenders[name].standings[metric] for name in names}
        scores = {name: contenders[name].test_scores(metric) for name in names if "test" in standings[name]}
        _rank(metric, _ranked(metric, {name: contenders[name] for name in names}), standings, scores)
    return [(metric, names) for (metric, *_), names in contests.items()]


def _ranked(metric: str, runs: Mapping[str, Contender]) -> list[str]:
    """Return the `runs` of one contest, best on validation first, and those that have failed last.

    Of many runs, the first is partly the luckiest. So a run of the kind that usually wins goes before one
    that validation cannot tell from it.
    """
    ranked = sorted(
        runs, key=lambda run: (runs[run].has_failed, -merit(metric, runs[run].standings[metric]), run)
    )
    usual = next((run for run in ranked if runs[run].usually_wins == metric), ranked[0])
    ours, theirs = runs[usual].choosing_scores, runs[ranked[0]].choosing_scores
    if usual != ranked[0] and ours and theirs:
        (rows, scores), (other_rows, other_scores) = ours(metric), theirs(metric)
        if rows == other_rows and (gap := interval(scores, other_scores)) and gap.p >= LEVEL:
            return [usual, *(run for run in ranked if run != usual)]
    return ranked


def _rank(
    metric: str, ranked: list[str], standings: Mapping[str, Standing], scores: Mapping[str, Scores]
) -> None:
    """Give the `ranked` runs of one contest their ranks, and test each against the best."""
    for rank, run in enumerate(ranked, 1):
        standings[run].update(
            {"rank": rank, "best": ranked[0], "standing": "best" * (rank == 1 < len(ranked))}
        )
    tested = {run: scores[run] for run in ranked if run in scores} if ranked[0] in scores else {}
    for run, outcome in against_best(metric, tested).items():
        standings[run].update(outcome)


def against_best(metric: str, scores: Mapping[str, Scores]) -> dict[str, Standing]:
    """Test each run's `scores` against those of the first, with Holm's correction."""
    runs, sign, outcomes = list(scores), find_metric(metric).sign, dict[str, Standing]()
    gaps = {run: gap for run in runs[1:] if (gap := interval(scores[run], scores[runs[0]]))}
    for (run, gap), p in zip(gaps.items(), holm([gap.p for gap in gaps.values()]), strict=True):
        verdict = "tied" if p >= LEVEL else "ahead" if sign * gap.value > 0 else "behind"
        outcomes[run] = Standing(standing=verdict, gap=gap.value, gap_low=gap.low, gap_high=gap.high, p=p)
    return outcomes
