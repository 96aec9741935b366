"""Hand finished runs over to the commands, and say what their routers can promise."""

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
        ready.keep(names, advised_runs(entries), missing, is_finished=is_finished)


def promises(run: str, listed: dict[str, Any]) -> list[list[float]]:
    """Return each precision that a `run`'s router in the index `listed` can promise, and its coverage."""
    if (levels := cache.recall(key := ["promises", listed["runs"][run]])) is not None:
        return levels
    from pipeline.trained import TrainedRun
    from reprlab.loading import load

    (folder, setting), levels = ready.kept(run, listed), []
    trained = TrainedRun(load(folder, trust_code=True), folder, setting)
    with suppress(InputError):  # `predict` will say why it has no router
        column = trained.routing_model().router.columns[0]
        for precision in PRECISIONS:
            if coverage := round(column.promise(precision).coverage, 4):
                # A lower precision that answers no more rows is not worth showing.
                levels = [*(level for level in levels if level[1] > coverage), [precision, coverage]]
    cache.remember(key, levels, trained.identity)
    return levels
