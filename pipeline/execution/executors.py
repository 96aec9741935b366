"""Choose where stages and trials run: on this machine, or on Dask workers."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from filelock import FileLock, Timeout

from pipeline.execution import graph
from pipeline.execution.local import Local
from reprlab.moved import forward
from stages import paths

forward(__name__, "pipeline.execution.local")


@contextmanager
def executor(jobs: int, dask: str | None, wait: bool = True) -> Iterator[Local]:
    """Yield a place for `jobs` stages, or a `dask` cluster, once no other has the workspace.

    Unless it may `wait` for that, it raises `filelock.Timeout`.
    """
    paths.require_workspace()
    os.environ.pop("DVC_ROOT", None)
    paths.state().mkdir(exist_ok=True)
    lock = FileLock(paths.state("flow.lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        if not wait:
            raise
        print("Waiting for another run in this workspace to end.", flush=True)
        lock.acquire()
    try:
        graph.repair()
        if dask:
            from pipeline.execution.cluster import Cluster
        with closing(Cluster(dask) if dask else Local(jobs)) as chosen:
            yield chosen
    finally:
        lock.release()
