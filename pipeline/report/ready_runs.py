"""Hand finished runs over to the commands, and say what their routers can promise."""

from contextlib import suppress
from typing import Any

from pipeline import field, ready
from pipeline.records import Record
from pipeline.report.advice import Advice, advise
from pipeline.report.entries import Entry, by_leaderboard
from pipeline.report.jobs import advised_runs, field_for
from reprlab import cache
from reprlab.errors import InputError
from stages.workspace import HERE, Job

PRECISIONS = (0.7, 0.8, 0.85, 0.9, 0.95, 0.97, 0.99)


def make_ready(
    records: list[Record], entries: list[Entry], missing: list[str], *, is_finished: bool = True
) -> None:
    """Make `best` and the runs' names stand for these `records`. The rest is as for `ready.keep`."""
    if HERE.home.resolve() == HERE.root.resolve():  # an experiment in a temporary copy changes nothing here
        names = [record.job.name for record in records]
        ready.keep(names, advised_runs(entries), missing, is_finished=is_finished)


def advice_for(entries: list[Entry], records: dict[str, list[Record]]) -> list[Advice]:
    """Return the advice of one leaderboard, for each job in which `best` stands for today's first run."""
    (board,) = by_leaderboard(entries)
    kept = ready.index()["advised"].get(board, {})
    cards = advise(entries, records, router_promises(entries))
    return [card for card in cards if not field.left([kept.get(card.job, "")]) or kept[card.job] in records]


def router_promises(entries: list[Entry]) -> list[list[float]] | None:
    """Return the promises of the advised router among one leaderboard's `entries`, if that is ready."""
    run, listed = next((entry["run"] for entry in field_for("routing", entries)), ""), ready.index()
    is_ready = run in listed["runs"] and listed["runs"][run]["identity"] == ready.identity(Job(run))
    return _promises(run, listed) if is_ready else None


def _promises(run: str, listed: dict[str, Any]) -> list[list[float]]:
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
