"""The Prefect flow: dvc.yaml's graph, one task per stage."""

import os
import sys
from contextlib import ExitStack
from typing import Any

from filelock import Timeout
from prefect import flow, get_run_logger, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.futures import wait
from prefect.states import Cancelled
from prefect.task_runners import ThreadPoolTaskRunner

from pipeline import environment
from pipeline.execution import graph
from pipeline.execution.executors import executor
from pipeline.execution.local import Local
from pipeline.guard import Failed
from pipeline.tracking import live
from reprlab.errors import InputError
from stages import paths

DOWNLOAD_RETRY_SECONDS = [2, 10]
# These run even after a failure, for the runs that did finish.
CLOSING_STAGES = ("report", "publish")


@flow(name="reprlab")
def pipeline(workspace: str = ".", jobs: int = 1, dask: str | None = None, skip_if_busy: bool = False) -> Any:
    """Run every stage that is due in a `workspace`, `jobs` at a time or on the cluster at `dask`."""
    environment.prepare()
    os.chdir(workspace)
    with ExitStack() as stack:
        # The lock is the system's, so it dies with its holder. A slot of Prefect's outlives a killed server.
        try:
            place = stack.enter_context(executor(jobs, dask, wait=not skip_if_busy))
        except Timeout:
            return Cancelled(message="Another run is under way in this workspace.")
        _run_stages(place)
    return None


def run(jobs: str, dask: str) -> None:
    """The process behind `reprlab run`."""
    state = pipeline(jobs=int(jobs), dask=dask or None, return_state=True)
    if state.is_failed() and isinstance(error := state.result(raise_on_failure=False), InputError):
        raise error
    sys.exit(0 if state.is_completed() else 1)


def _run_stages(place: Local) -> None:
    @task(cache_policy=NO_CACHE, task_run_name="{name}")
    def stage(name: str, stale: bool = True) -> None:
        get_run_logger().info(
            "%s", place.stage(name, graph.ancestors(name, stages)) if stale else "Up to date."
        )

    stages: list[graph.Stage] = []
    stage("plan")
    stages += graph.read_stages()
    futures: dict[str, Any] = {}
    # A task holds its thread while it waits for another, so there are more threads than jobs.
    runner: Any = ThreadPoolTaskRunner(max_workers=3 * place.jobs - 2)
    # If the flow is cancelled, the stages must end first: the runner waits for its threads.
    with live.following(), runner:
        try:
            for node in stages:
                if node.name not in ("plan", *CLOSING_STAGES):
                    delays = DOWNLOAD_RETRY_SECONDS if node.name.startswith("download@") else []
                    step = stage.with_options(retries=len(delays), retry_delay_seconds=delays or None)
                    upstream = [futures[name] for name in node.upstream if name in futures]
                    futures[node.name] = runner.submit(
                        step, {"name": node.name, "stale": node.stale}, upstream
                    )
            wait(list(futures.values()))
        except BaseException:
            place.close()
            raise
    states = {name: future.state for name, future in futures.items()}
    for name in CLOSING_STAGES:
        states[name] = stage(name, return_state=True)
    if states["report"].is_completed():
        table = (paths.TABLES / "summary.md").read_text(encoding="utf-8")
        create_markdown_artifact(table, key="leaderboard", description="Test figures, ranked on validation")
    # A flow that only returned its failed tasks would still count as completed.
    if failed := [name for name, state in states.items() if state.is_failed() or state.is_crashed()]:
        raise Failed(f"These stages failed: {', '.join(failed)}")
