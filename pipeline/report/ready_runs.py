"""Hand finished runs over to the commands, with the routers that the advice names already fitted."""

from typing import Any

from pipeline import ready
from pipeline.records import Record
from pipeline.report.advice import advised_runs
from pipeline.report.standings import Entry
from reprlab import cache
from reprlab.files import read_json
from stages.workspace import HERE

# With fewer training rows, a router is fitted in a moment when it is first asked for.
SLOW_ROUTER_ROWS = 1000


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
        (folder, setting), key = ready.kept(run, listed), ["prepared", listed["runs"][run]]
        rows = read_json(setting.corpus / "report.json")["splits"]["train"]["rows"]
        if setting.classifier and rows >= SLOW_ROUTER_ROWS and not cache.recall(key):
            from pipeline.trained import TrainedRun
            from reprlab.loading import load

            trained = TrainedRun(load(folder, trust_code=True), folder, setting)
            trained.predictor()
            cache.remember(key, True, trained.identity)
