"""Advice from the runs that have finished so far, while a workspace's first pipeline goes on."""

from contextlib import suppress

from pipeline import ready
from pipeline.records import by_run, current_records
from pipeline.report import terminal
from pipeline.report.jobs import advised_runs
from pipeline.report.ready_runs import make_ready
from pipeline.report.standings import standings
from pipeline.trained import TrainedRun
from reprlab.errors import InputError
from reprlab.files import read_json
from stages.workspace import HERE, Job


def run() -> None:
    """Rank the runs that have finished. If the advice is new, make them ready for `best`, and print it."""
    with suppress(InputError, FileNotFoundError):  # DVC is just moving a result, and the report will have it
        records, missing = current_records()
        entries = standings(records, read_json(HERE.plan("report"))["rank_by"])
        if missing and advised_runs(entries) not in ({}, ready.index()["advised"]):
            _fit_routers(advised_runs(entries))
            make_ready(records, entries, [], is_finished=False)
            terminal.say(
                f"First advice, from {len(records)} of {len(records) + len(missing)} "
                "runs. `best` works from now on."
            )
            terminal.show_advice(entries, by_run(records))


def _fit_routers(advised: dict[str, dict[str, str]]) -> None:
    """Put the routers of the `advised` runs into the cache, where `predict` and the route stage find them."""
    for run in {jobs["routing"] for jobs in advised.values() if "routing" in jobs}:
        with suppress(InputError):  # `predict` will say why it has none
            TrainedRun.of(Job(run)).routing_model()
