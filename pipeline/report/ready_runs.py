"""Hand finished runs over to the commands, with the routers that the advice names already fitted."""

from contextlib import suppress
from typing import Any

from pipeline import ready
from pipeline.records import Record
from pipeline.report.advice import advised_runs
from pipeline.report.standings import Entry
from reprlab import cache
from reprlab.errors import InputError
from stages.workspace import HERE

PRECISIONS = (0.7, 0.8, 0.85, 0.9, 0.95, 0.97, 0.99)


def make_ready(
    records: list[Record], entries: list[Entry], missing: list[str], *, is_finished: bool = True
) -> None:
    """Make `best` and the runs' names stand for these `records`. The rest is as for `ready.keep`."""
    if HERE.home.resolve() == HERE.root.resolve():  # an experiment in a temporary copy changes nothing here
        names = [record.job.name for record in records]
        ready.keep(names, advised_runs(entries), missing, _fit_routers, is_finished=is_finished)


def _fit_routers(listed: dict[str, Any]) -> None:
    """So that her first `predict` is quick."""
    for run in {own["routing"] for own in listed["advised"].values() if "routing" in own}:
        promises(run, listed)


def promises(run: str, listed: dict[str, Any]) -> list[list[float]]:
    """Return each precision that a `run`'s router in the index `listed` can promise, and its coverage."""
    if (found := cache.recall(key := ["promises", listed["runs"][run]])) is not None:
        return found
    from pipeline.trained import TrainedRun
    from reprlab.loading import load
    from reprlab.metrics.promise import ANSWERED, promised
    from reprlab.models.predicting import tally_of

    (folder, setting), found = ready.kept(run, listed), []
    trained = TrainedRun(load(folder, trust_code=True), folder, setting)
    with suppress(InputError):  # `predict` will say why it has no router
        tallies = list(map(tally_of, trained.predictor().metadata["tasks"]))
        for precision in PRECISIONS:
            held: Any = [promised(tally, precision) for tally in tallies]
            if all(own is not None for own in held):
                coverage = round(held[0][ANSWERED] / tallies[0][-1, ANSWERED], 4)
                # A lower precision that answers no more rows is not worth showing.
                found = [*(own for own in found if own[1] > coverage), [precision, coverage]]
    cache.remember(key, found, trained.identity)
    return found
