"""The Prefect flow: the scheduler, with each stage as a task."""

import os
import sys
from typing import Any

from filelock import Timeout
from prefect import flow, get_run_logger, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.states import Cancelled

from pipeline import environment
from pipeline.execution.cluster import executor_for
from pipeline.execution.executor import Executor
from pipeline.execution.freeing import tidy
from pipeline.execution.graph import Graph, Stage
from pipeline.execution.scheduler import run_pipeline, workspace_lock
from pipeline.execution.scope import Scope
from pipeline.planning import accept_losses
from pipeline.report.tables import markdown_text
from pipeline.tracking import live
from reprlab.errors import InputError
from reprlab.files import read_json
from stages.workspace import HERE


@flow(name="reprlab")
def pipeline(
    workspace: str = ".",
    jobs: int | None = None,
    dask: str | None = None,
    skip_if_busy: bool = False,
    accept: bool = False,
    scope: Scope = "whole",
) -> Any:
    """Run every stage that is due in a `workspace`, `jobs` at a time or on the cluster at `dask`.

    With `accept`, it goes on although rows or classes are missing. `scope` is `whole`, `advised` for the
    runs in use, or `nightly`: that chooses between the two, and then frees the disk.
    """
    environment.prepare()
    os.chdir(workspace)
    try:
        with workspace_lock(wait=not skip_if_busy), live.following():
            if accept:
                accept_losses()
            _run_as_tasks(executor_for(jobs, dask), scope)
    except Timeout:
        return Cancelled(message="Another run is under way in this workspace.")
    if scope == "nightly":
        print(freed := f"Freed {tidy() / 1e6:,.1f} MB.", flush=True)
        get_run_logger().info(freed)
    return None


def run(jobs: str, dask: str, accept: str, scope: Scope) -> None:
    """Run the flow for `reprlab run`, and exit with 0 if it completes."""
    state = pipeline(
        jobs=int(jobs) or None, dask=dask or None, accept=bool(accept), scope=scope, return_state=True
    )
    if state.is_failed() and isinstance(error := state.result(raise_on_failure=False), InputError):
        raise error
    sys.exit(0 if state.is_completed() else 1)


def _run_as_tasks(executor: Executor, scope: Scope) -> None:
    """Run the graph through the scheduler, with each stage as a Prefect task."""
    states: dict[str, Any] = {}

    def update(graph: Graph, stage: Stage) -> None:
        @task(name="stage", task_run_name=stage.name, cache_policy=NO_CACHE)
        def as_task() -> None:
            get_run_logger().info("%s: %s", stage.name, executor.update(graph, stage) or "Up to date.")
            if stage.name == "report":
                table = (HERE.tables / "summary.md").read_text(encoding="utf-8")
                create_markdown_artifact(table, "leaderboard", "Test figures, ranked on validation")
            if stage.name == "publish":
                create_markdown_artifact(_news(), "news", "The data, its drift, and what was promoted")

        # The scheduler has done the waiting. This only draws the graph's edges in Prefect's UI.
        done: Any = [
            states[name] for name in stage.upstream if name in states and states[name].is_completed()
        ]
        states[stage.name] = as_task(wait_for=done, return_state=True)
        states[stage.name].result()

    run_pipeline(executor, scope, update)


def _news() -> str:
    """Return the last run's news as Markdown."""
    news = read_json(HERE.news)
    sections = {
        "Failed": news["failed"],
        "The data": news["data"] or ["No source has changed since the last run, or this is the first."],
        "Promotion": news["promotion"] or ["params.yaml asks for none."],
    }
    return "\n\n".join(
        f"## {title}\n\n" + "\n".join(f"- {markdown_text(line)}" for line in lines)
        for title, lines in sections.items()
        if lines
    )
