"""Rank runs on validation, and test each against the best on the test split."""

from collections.abc import Collection, Mapping
from typing import TypedDict

from reprlab.evaluation.catalogue import find_metric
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


def judge(
    metric: str, standings: Mapping[str, Standing], scores: Mapping[str, Scores], failed: Collection[str] = ()
) -> None:
    """Fill in each run's rank and standing. Validation names the best, so test has chosen nothing.

    Args:
        metric: The metric that they compete on.
        standings: Each run's standing on it, which has its `validation` value.
        scores: The test scores of the runs that have any.
        failed: The runs that have failed, which come last whatever they score.
    """
    sign, gaps = find_metric(metric).sign, []

    ranked = sorted(standings, key=lambda run: (run in failed, -merit(metric, standings[run]), run))
    for rank, run in enumerate(ranked, 1):
        found, best = standings[run], ranked[0]
        found |= {"rank": rank, "best": best, "standing": "best" if rank == 1 < len(ranked) else ""}
        if rank > 1 and {run, best} <= set(scores) and (gap := interval(scores[run], scores[best])):
            gaps.append((found, gap))
    for (found, gap), p in zip(gaps, holm([gap.p for _, gap in gaps]), strict=True):
        standing = "tied" if p >= LEVEL else "ahead" if sign * gap.value > 0 else "behind"
        found |= {"standing": standing, "gap": gap.value, "gap_low": gap.low, "gap_high": gap.high, "p": p}
