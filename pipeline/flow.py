"""The Prefect flow: dvc.yaml's graph, one task per stage."""

import os
import subprocess
from typing import Any

from prefect import allow_failure, flow, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.futures import wait

from pipeline import guard
from pipeline.environment import tool
from pipeline.graph import read_stages

DOWNLOAD_RETRY_SECONDS = [2, 10]
# These run even after a failure, for the runs that did finish.
CLOSING_STAGES = ("report", "publish")


class StageFailed(RuntimeError):
    pass


@task(cache_policy=NO_CACHE, task_run_name="{name}")
def stage(name: str, stale: bool = True) -> None:
    logger = get_run_logger()
    if not stale:
        logger.info("Up to date.")
        return
    command = tool("dvc", "--wait-for-lock", "repro", "--single-item", name)
    with guard.start(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as process:
        assert process.stdout
        output = process.stdout.read().strip()
        code = process.wait()
    if code:
        raise StageFailed(output or f"{name} was killed")
    logger.info("%s", output)


@flow(name="reprlab")
def pipeline() -> None:
    stage("plan")
    futures: dict[str, Any] = {}
    for node in read_stages():
        if node.name == "plan":
            continue
        upstream = [futures[name] for name in node.upstream if name in futures]
        if node.name in CLOSING_STAGES:
            wait(list(futures.values()))
            upstream = [allow_failure(future) for future in upstream if future.state.is_final()]
        retries = DOWNLOAD_RETRY_SECONDS if node.name.startswith("download@") else []
        step = stage.with_options(retries=len(retries), retry_delay_seconds=retries or None)
        futures[node.name] = step.submit(node.name, node.stale, wait_for=upstream)
    wait(list(futures.values()))
    # A flow that only returned its failed tasks would still count as completed.
    if failed := [name for name, future in futures.items() if future.state.is_failed()]:
        raise StageFailed(f"These stages failed: {', '.join(failed)}")


def run_once() -> bool:
    """Whether every stage succeeded."""
    from prefect.task_runners import ThreadPoolTaskRunner

    os.environ.pop("DVC_ROOT", None)
    state = pipeline.with_options(task_runner=ThreadPoolTaskRunner(max_workers=1))(return_state=True)
    return state.is_completed()
