"""The one scheduler. It starts each stage once those upstream are done, as far as the executor has room."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from contextvars import copy_context
from itertools import chain

from filelock import FileLock, Timeout

from pipeline import field
from pipeline.execution.executor import Executor
from pipeline.execution.graph import Graph, Stage
from pipeline.execution.ordering import in_order, winners_first
from pipeline.execution.scope import Scope, jobs_to_update, stages_for
from pipeline.guard import Failed
from reprlab.errors import InputError
from stages.plan import stored_plans
from stages.workspace import HERE

# These run even after a failure, for the runs that did finish.
CLOSING_STAGES = ("report", "route", "publish")


@contextmanager
def workspace_lock(*, wait: bool = True) -> Iterator[None]:
    """Wait until no other run has the workspace, and keep others out. Unless it may `wait`, raise Timeout.

    The lock is the operating system's, so it dies with its holder.
    """
    HERE.require()
    os.environ.pop("DVC_ROOT", None)
    lock = FileLock(HERE.state("flow.lock"))
    try:
        held = lock.acquire(timeout=0)
    except Timeout:
        if not wait:
            raise
        print("Waiting for another run in this workspace to end.", flush=True)
        held = lock.acquire()
    with held:
        yield


def run_stages(
    graph: Graph,
    executor: Executor,
    names: Iterable[str],
    update: Callable[[Graph, Stage], object] | None = None,
    order: Callable[[Graph, set[str]], list[Stage]] = in_order,
) -> None:
    """Bring these stages up to date. One that fails stops only those downstream, and Failed is raised last.

    Args:
        graph: The workspace's graph.
        executor: Where the commands run. It is closed if this is interrupted.
        names: Stages of the graph, with all that they build on.
        update: Is called for each stage in the place of the executor's own `update`.
        order: Returns the stages in the order in which they should start.
    """
    waiting = order(graph, set(names))
    executor.expect(waiting)
    running: dict[Future, Stage] = {}
    # The stages that failed, and those together with all that they stop.
    failed, lost = list[str](), set[str]()
    with ThreadPoolExecutor(executor.slots) as pool:
        try:
            while waiting or running:
                for stage in list(waiting):
                    if any(other.name in stage.upstream for other in (*waiting, *running.values())):
                        continue
                    is_spared = stage.name in CLOSING_STAGES or not stage.is_dvc_stage
                    if lost.intersection(stage.upstream) and not is_spared:
                        lost.add(stage.name)
                    elif not running or sum(map(executor.size, (stage, *running.values()))) <= executor.slots:
                        work = copy_context().run  # Prefect finds its flow through the context
                        running[pool.submit(work, update or executor.update, graph, stage)] = stage
                    else:
                        break
                    waiting.remove(stage)
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    name = running.pop(future).name
                    try:
                        future.result()
                    except (Failed, InputError) as error:
                        if name == "plan":  # nothing else runs, so its message is the run's
                            raise
                        executor.display.tell(f"Stage '{name}' failed. {error}")
                        failed.append(name)
                        lost.add(name)
        except BaseException:
            executor.close()  # or the pool would wait for its commands
            raise
    if failed:
        raise Failed(f"These stages failed: {', '.join(failed)}.")


def run_pipeline(
    executor: Executor, scope: Scope = "whole", update: Callable[[Graph, Stage], object] | None = None
) -> None:
    """Like `run_stages`, for as much of the graph as `scope` says. Call this within `workspace_lock`."""
    with closing(executor), Graph() as graph:
        done = ["plan"]  # it says which runs are likeliest to win
        run_stages(graph, executor, done, update)
        if scope == "nightly":  # the new corpora say whether the whole field is due
            reading = [name for name, s in graph.stages.items() if s.work[0] in ("download", "tokenize")]
            reading = list({*reading, *chain(*map(graph.ancestors, reading))} - {"plan"})
            try:
                run_stages(graph, executor, reading, update)
                done += reading
            except Failed:  # it is tried once more, beside the other corpora
                scope = "advised"
        plans = stored_plans()
        jobs, reason = jobs_to_update(scope, plans)
        field.leave(left := set(plans["report"]["jobs"]) - set(jobs))
        if reason:
            executor.display.tell(reason)
        names = stages_for(graph, jobs) if left else set(graph.stages)
        run_stages(graph, executor, names - set(done), update, winners_first)
