"""Keep every core busy under `dvc repro`, which runs one stage at a time.

The first training or evaluation starts a coordinator. It runs the stages that will fall due, each in a
scratch copy of the workspace. When DVC reaches such a stage, the stage takes over those outputs if they were
made from the inputs that it has now, and otherwise does its work as usual. So no result depends on this.
"""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from pipeline.environment import tool
from pipeline.execution import cores
from pipeline.guard import Commands, Failed
from pipeline.records import Planned, planned_jobs, read_record
from reprlab.errors import InputError
from reprlab.files import hash_path, read_json, replacing, write_json
from stages import paths
from stages.paths import Job

STAGES = ("train", "evaluate")
LOOK_SECONDS = 0.5


@dataclass(frozen=True)
class Step:
    """One stage of one job, as it is run ahead for the process `owner`."""

    owner: int
    stage: str
    job: Job

    @property
    def folder(self) -> Path:
        return _home(self.owner) / f"{self.stage}-{self.job.name}"

    @property
    def receipt(self) -> Path:
        """Written last: what the stage printed, and the hashes of its inputs."""
        return self.folder / ".receipt.json"

    @property
    def outputs(self) -> list[Path]:
        return [self.job.model, self.job.lineage] if self.stage == "train" else [self.job.results]

    def lock(self) -> FileLock:
        return FileLock(f"{self.folder}.lock", thread_local=False)


def _home(owner: int) -> Path:
    return paths.state("ahead", str(owner))


def _busy(owner: int) -> FileLock:
    """Held while DVC's own stage computes, and so takes one of the cores."""
    return FileLock(_home(owner) / "busy.lock")


def _is_held(lock: FileLock) -> bool:
    with suppress(Timeout), lock.acquire(timeout=0):
        return False
    return True


def run_stage(stage: str, name: str, owner: int, workers: int, compute: Callable[[], int]) -> int:
    """Take over a stage's outputs if they are ready, and otherwise compute them.

    Args:
        stage: `train` or `evaluate`.
        name: The job.
        owner: The id of the process that runs the pipeline. Looking ahead ends with it.
        workers: How many stages may compute at once.
        compute: Runs the stage here, and returns its exit code.

    Returns:
        The stage's exit code.
    """
    step = Step(owner, stage, Job(name))
    with step.lock():
        if not _is_held(FileLock(_home(owner) / "coordinator.lock")):
            quiet = subprocess.DEVNULL
            command = tool(__name__, str(owner), str(workers))
            subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
        if _take_over(step):
            return 0
        step.folder.mkdir(exist_ok=True)  # so that the coordinator leaves it alone
        with _busy(owner):
            return compute()


def _take_over(step: Step) -> bool:
    if not step.receipt.exists():
        return False
    receipt = read_json(step.receipt)
    if any(
        not Path(name).exists() or hash_path(Path(name)) != was for name, was in receipt["inputs"].items()
    ):
        return False
    for output in step.outputs:
        with replacing(output) as fresh:
            source = step.folder / output
            (shutil.copytree if source.is_dir() else shutil.copyfile)(source, fresh)
    if receipt["printed"]:
        print(receipt["printed"])
    return True


def _coordinate(owner: int, workers: int) -> None:
    for home in _home(owner).parent.iterdir():
        if not psutil.pid_exists(int(home.name)):  # left by a coordinator that was killed
            shutil.rmtree(home, ignore_errors=True)
    pipeline, running = psutil.Process(owner), set[Future[None]]()
    commands = Commands(
        REPRLAB_OWNER=str(owner), REPRLAB_JOBS="1"
    )  # a stage that runs ahead starts no others
    with ThreadPoolExecutor(workers) as pool, closing(commands):
        while pipeline.is_running() and pipeline.status() != psutil.STATUS_ZOMBIE:
            due = _due(owner)
            with suppress(InputError, OSError):  # DVC is just moving a file
                while len(running) + _is_held(_busy(owner)) < workers and (found := next(due, None)):
                    step, lock = found[0], found[0].lock()
                    with suppress(Timeout):
                        lock.acquire(timeout=0)
                        step.folder.mkdir(exist_ok=True)
                        running.add(pool.submit(_run_ahead, commands, lock, *found))
            if running:
                running = wait(running, LOOK_SECONDS, FIRST_COMPLETED).not_done
            else:
                time.sleep(LOOK_SECONDS)


def _due(owner: int) -> Iterator[tuple[Step, Planned, dict[Job, Path]]]:
    """Stages that have not started, in DVC's order, with the workspace that holds each model they read."""
    jobs = planned_jobs()

    def holder(name: str) -> Path | None:
        lineage, ahead = Job(name).lineage, Step(owner, "train", Job(name))
        if lineage.exists() and read_json(lineage).get("fingerprint") == jobs[name].lineage["fingerprint"]:
            return Path.cwd()
        return ahead.folder if ahead.receipt.exists() else None

    alike = [planned for name, planned in jobs.items() if cores.side_by_side(name) > 1]
    steps = [Step(owner, stage, planned.job) for stage in STAGES for planned in alike]
    for step in sorted(steps, key=lambda step: step.job.name != step.job.run):
        planned = jobs[step.job.name]
        if step.folder.exists() or (holder(step.job.name) if step.stage == "train" else read_record(planned)):
            continue
        needed = planned.plan["parents"].values() if step.stage == "train" else [step.job.name]
        models = {Job(name): place for name in needed if (place := holder(name))}
        if len(models) == len(set(needed)):
            yield step, planned, models


def _run_ahead(
    commands: Commands, lock: FileLock, step: Step, planned: Planned, models: dict[Job, Path]
) -> None:
    """A failure is left for DVC's own stage to meet and report."""
    corpus, name = planned.plan["corpus"], step.job.name
    plan = paths.plan("train", name) if step.stage == "train" else paths.plan("evaluate")
    inputs = dict.fromkeys([plan, paths.CORPORA / corpus], Path.cwd())
    inputs |= {path: place for job, place in models.items() for path in (job.model, job.lineage)}
    counts_pairs = step.stage == "train" and planned.plan["cooccurrence"]
    if counts_pairs:
        inputs[paths.plan("cooccur", step.job.run)] = Path.cwd()
    # The user's own files are linked too, so that relative paths hold.
    own = [path for path in Path().iterdir() if path.name not in ("artifacts", "results", ".reprlab")]
    try:
        for path, place in (inputs | dict.fromkeys(own, Path.cwd())).items():
            (step.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (step.folder / path).symlink_to(place / path)
        hashes = {str(path): hash_path(step.folder / path) for path in inputs}
        if counts_pairs:
            commands.stage("cooccur", step.job.run, folder=step.folder)
        printed = commands.stage(step.stage, name, folder=step.folder)
        write_json(step.receipt, {"inputs": hashes, "printed": printed})
    except (Failed, OSError):
        pass
    finally:
        lock.release()


if __name__ == "__main__":
    _owner, _workers = map(int, sys.argv[1:])
    with suppress(Timeout), FileLock(_home(_owner) / "coordinator.lock", timeout=1):
        with suppress(psutil.NoSuchProcess):
            _coordinate(_owner, _workers)
        shutil.rmtree(_home(_owner), ignore_errors=True)
