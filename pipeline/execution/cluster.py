"""Stages and trials on Dask workers, which share nothing with us but the DVC remote.

A worker pulls a stage's inputs into a scratch workspace, runs it, and pushes its outputs and run cache. Here
DVC then restores the stage from those, so dvc.lock ends as it would after a local run.
"""

import multiprocessing
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path
from typing import Any

from pipeline import environment
from pipeline.execution.executor import Executor, run_trial
from pipeline.execution.graph import Graph, Stage
from pipeline.guard import Commands
from reprlab import user_code
from reprlab.errors import InputError
from reprlab.files import read_json, write_text
from stages.workspace import HERE

# Not .dvc/config.local, which holds credentials: a worker has its own.
SENT_FILES = ("dvc.yaml", "params.yaml", ".dvc/config", ".dvcignore")
CONNECT_SECONDS = 15


def executor_for(jobs: int | None, dask: str | None) -> Executor:
    """Return the executor of the cluster at the address `dask`, or without one, that of this machine."""
    return Cluster(dask) if dask else Executor(jobs)


class Cluster(Executor):
    """An executor that runs stages and trials on the workers of the Dask scheduler at `address`."""

    def __init__(self, address: str) -> None:
        super().__init__()
        try:
            from prefect_dask import PrefectDaskClient

            self.client = PrefectDaskClient(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except ImportError:
            raise InputError("--dask needs `pip install 'reprlab[dask]'`.") from None
        except (OSError, ValueError) as error:
            raise InputError(f"--dask: no scheduler answers at {address}. {error}") from None
        self.slots = self.asked = max(2, sum(self.client.nthreads().values()))

    def run(self, graph: Graph, stage: Stage) -> str:
        if not graph.has_remote:
            raise InputError("--dask needs a DVC remote that workers reach: `dvc remote add -d NAME URL`.")
        if not stage.is_dvc_stage or not _can_run_remotely(*stage.commands[-1][-1].split()[-2:]):
            return super().run(graph, stage)
        printed, costs = self._run_remotely(graph, stage.name, graph.ancestors(stage.name))
        for file, text in costs.items():
            write_text(HERE.state("costs", Path(file).name), text)
        return super().run(graph, stage) if graph.must_run(stage.name, pull=True) else printed

    def trial(self, graph: Graph, request: dict[str, Any], ancestors: list[str]) -> dict[str, Any]:
        if not _can_run_remotely("train", request["run"]):
            return super().trial(graph, request, ancestors)
        return self._run_remotely(graph, request, ancestors)[0]

    def _run_remotely(self, graph: Graph, work: Any, ancestors: list[str]) -> tuple[Any, dict[str, str]]:
        """Push the inputs of a stage or trial, run it on a worker, and return what `_work` returns."""
        inputs = [name for name in ancestors if not name.startswith("download@")]
        graph.push(inputs)
        files = {
            name: Path(name).read_text("utf-8")
            for name in (*SENT_FILES, *_user_code_files())
            if Path(name).exists()
        }
        files["dvc.lock"] = graph.write_lock_file()
        threads = {key: value for key, value in os.environ.items() if key == "OMP_NUM_THREADS"}
        return self.client.submit(_work, work, inputs, files, threads, pure=False).result()

    def close(self) -> None:
        super().close()
        self.client.close()


def _can_run_remotely(kind: str, job: str = "") -> bool:
    """Return whether a stage may run on a worker.

    A training that reads a file of this machine stays on it, and so does a stage of the user's own.
    """
    if kind == "train":
        return not any(
            "path" in file["source"] for file in read_json(HERE.plan(kind, job)).get("files", {}).values()
        )
    return kind in ("topics", "evaluate", "cooccur")


def _user_code_files() -> set[str]:
    """Return the files of the user's models and tokenisers that lie in the workspace."""
    names = [read_json(path).get("model", "") for path in (HERE.plans / "train").glob("*.json")]
    names += [read_json(path)["options"]["tokenizer"] for path in (HERE.plans / "tokenize").glob("*.json")]
    files = (
        file
        for name in filter(user_code.is_reference, names)
        for file in user_code.source_files(name).values()
    )
    return {str(file) for file in files if not file.is_absolute() and ".." not in file.parts}


def _work(
    work: str | dict[str, Any], inputs: list[str], files: dict[str, str], threads: dict[str, str]
) -> tuple[Any, dict[str, str]]:
    """Run a stage or a trial on a worker, in a scratch workspace.

    Return the stage's output or the trial's result, and the costs of what was trained.
    """
    from distributed import get_worker

    environment.prepare()
    # Dask's nanny gives its workers one thread, which stages would inherit.
    if multiprocessing.parent_process():
        for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
            if os.environ.get(name) == "1":
                del os.environ[name]
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    with tempfile.TemporaryDirectory(dir=worker.local_directory) as scratch, ThreadPoolExecutor(1) as pool:
        folder, cache = Path(scratch), Path(worker.local_directory, "dvc-cache")
        local = {".dvc/config.local": f"[core]\nno_scm = true\n[cache]\ndir = {cache}\n"}
        for name, text in (files | local).items():
            write_text(folder / name, text)
        with closing(Commands(folder, **threads)) as commands:
            running = pool.submit(_pull_and_run, commands, work, inputs)
            # Dask cannot stop a task's thread; it only marks the task.
            while not wait([running], timeout=0.5).done and task.state != "cancelled":
                pass
        costs = {path.name: path.read_text(encoding="utf-8") for path in folder.glob(".reprlab/costs/*.json")}
        return running.result(), costs


def _pull_and_run(commands: Commands, work: str | dict[str, Any], inputs: list[str]) -> Any:
    commands.dvc("pull", *inputs)
    if not isinstance(work, str):
        return run_trial(commands, work)
    output = commands.dvc("repro", "--single-item", work)
    commands.dvc("push", "--run-cache", work)
    return output
