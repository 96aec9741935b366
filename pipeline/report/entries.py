"""A run's entry in the standings. docs/formats.md describes it."""

from typing import NotRequired, TypedDict

from reprlab.evaluation.catalogue import METRICS
from reprlab.evaluation.ranking import Standing


class JobStanding(TypedDict):
    """Where a run stands for one job. The advised run has rank 1."""

    rank: int
    # Empty where a rule ranks the runs.
    metric: str
    # Against the advised run, on test: `best`, `tied`, `ahead`, `behind` or `untested`.
    standing: str


class Entry(TypedDict):
    """One run, over all its seeds."""

    run: str
    corpus: str
    # Runs on the same rows and splits share a leaderboard, which is named after the first of their corpora.
    board: NotRequired[str]
    chose_on_validation: NotRequired[bool]
    usually_wins: NotRequired[str]
    predicts: NotRequired[bool]
    searches: NotRequired[bool]
    # Why it has plainly failed, if it has.
    failure: NotRequired[str]
    model: str
    seeds: list[int]
    uses_labels: bool
    likelihood_kind: str
    likelihood_mixture: NotRequired[str]
    ranked_by: str
    figures: dict[str, Standing]
    jobs: NotRequired[dict[str, JobStanding]]


def by_leaderboard(entries: list[Entry]) -> dict[str, list[Entry]]:
    """Return the entries of each leaderboard, by its name."""
    boards: dict[str, list[Entry]] = {}
    for entry in entries:
        boards.setdefault(entry.get("board", entry["corpus"]), []).append(entry)
    return boards


def headline_metrics(entries: list[Entry]) -> list[str]:
    """Return the main metrics that these `entries` have, with the one that ranks them first."""
    names = [entry["ranked_by"] for entry in entries[:1]]
    names += [name for name in METRICS if METRICS[name].headline]
    return [name for name in dict.fromkeys(names) if any(name in entry["figures"] for entry in entries)]
