"""The fault drill: after each seeded fault, one rerun must give an undisturbed run's models and MLflow runs.

It needs Linux. Everything happens in a temporary folder, against a web server of its own on 127.0.0.1.
"""

import argparse
import http.server
import os
import random
import resource
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from pipeline import environment
from pipeline.workspace import layout
from pipeline.workspace.yaml_text import to_yaml
from reprlab.files import hash_path

STAGES = ("train", "publish", "tokenize", "evaluate", "topics", "plan", "cooccur", "report", "download")
RUNS = ("nade", "ppmi")
EPOCHS = 30
# The faults strike `reprlab repro` and `dvc repro` in turn.
RUNNERS = ("pipeline.main", "dvc")


class Source(http.server.BaseHTTPRequestHandler):
    """Serves a made-up corpus. With `cut`, it promises all of it and sends that share."""

    cut: float | None = None

    def do_GET(self) -> None:
        rng = random.Random(0)
        rows = (
            " ".join(f"w{n % 3}{rng.randrange(9)}" for _ in range(8)) + f",c{n % 3}\n" for n in range(300)
        )
        body = ("text,label\n" + "".join(rows)).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: int(len(body) * (Source.cut or 1))])

    def log_message(self, *_: Any) -> None:
        pass


@dataclass
class Attempt:
    """A run that is about to be disturbed."""

    folder: Path
    process: psutil.Popen
    stage: str
    rng: random.Random

    def wait_for(self, found: Callable[[], Any]) -> Any:
        while self.process.poll() is None:
            with suppress(psutil.Error):
                if result := found():
                    return result
            time.sleep(0.005)
        raise RuntimeError("The run ended before the fault could be planted.")

    def family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def reach_stage(self) -> psutil.Process:
        """Its command, once that is under way."""
        wanted = f"stage {self.stage}"
        return self.wait_for(
            lambda: next((p for p in self.family() if wanted in " ".join(p.cmdline())), None)
        )

    def kill_all(self) -> None:
        with suppress(psutil.Error):
            for process in self.family():
                with suppress(psutil.Error):
                    process.kill()


def kill(attempt: Attempt) -> None:
    """kill -9, in the stage or in DVC's bookkeeping just after it."""
    command = attempt.reach_stage()
    psutil.wait_procs([command], attempt.rng.uniform(0, 3))
    time.sleep(attempt.rng.uniform(0, 0.05))
    attempt.kill_all()


def full_disk(attempt: Attempt) -> None:
    """From that stage on, writes past a small size fail, in every process."""
    attempt.reach_stage()
    size = attempt.rng.choice([0, 100, 1000, 5000])
    for process in attempt.family():
        with suppress(psutil.Error):
            process.rlimit(resource.RLIMIT_FSIZE, (size, size))


def cut_download(attempt: Attempt) -> None:
    Source.cut = attempt.rng.uniform(0.1, 0.9)


def corrupt_checkpoint(attempt: Attempt) -> None:
    path = attempt.wait_for(lambda: next(attempt.folder.glob(".reprlab/training/*/phase1"), None))
    attempt.kill_all()
    attempt.process.wait()
    data = bytearray(path.read_bytes())
    data[attempt.rng.randrange(len(data))] ^= 0xFF
    path.write_bytes(data[: attempt.rng.choice([len(data), len(data) // 2])])


def edited_params(attempt: Attempt) -> None:
    """It is put back before the rerun, which must not find the new value's name on an old output."""
    attempt.reach_stage()
    attempt.wait_for((attempt.folder / "artifacts/plans/report.json").exists)
    path = attempt.folder / "params.yaml"
    path.write_text(path.read_text().replace(f"epochs: {EPOCHS}", f"epochs: {attempt.rng.randrange(1, 9)}"))


FAULTS = (kill, full_disk, cut_download, corrupt_checkpoint, edited_params)
# After one of each, mostly those that can strike any stage.
LATER_FAULTS = (
    kill,
    full_disk,
    kill,
    corrupt_checkpoint,
    kill,
    full_disk,
    edited_params,
    kill,
    full_disk,
    cut_download,
)


@contextmanager
def serving_params() -> Iterator[str]:
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Source) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        nade = {"model": "docnadee", "prior": "ppmi", "init_from": "none", "epochs": EPOCHS, "batch_size": 16}
        yield to_yaml(
            {
                "extra_seeds": [],
                "corpora": {
                    "drill": {"source": f"http://127.0.0.1:{server.server_port}/drill.csv", "label": "label"}
                },
                "runs": {},
                "cooccurrence_runs": {"ppmi": {"model": "ppmi_svd", "corpus": "drill", "hidden": 4}},
                "derived_runs": {"nade": {"corpus": "drill", "hidden": 8, **nade}},
            }
        )
        server.shutdown()


def settings(folder: Path) -> dict[str, Any]:
    own = {
        "REPRLAB_CACHE": str(folder / ".reprlab/cache"),
        "REPRLAB_CHECKPOINT_SECONDS": "0",
        "OMP_NUM_THREADS": "1",
    }
    outside = {
        key: value
        for key, value in os.environ.items()
        if key not in ("MLFLOW_TRACKING_URI", "PREFECT_API_URL")
    }
    # A limit on file size would leave compiled modules cut short.
    return {"cwd": folder, "env": outside | own | {"PYTHONDONTWRITEBYTECODE": "1"}}


def finish(folder: Path, runner: str = RUNNERS[0]) -> Any:
    """Run once, and give the models' hashes and the MLflow runs, or else the error."""
    from mlflow import MlflowClient

    done = subprocess.run(
        environment.tool(runner, "repro"), capture_output=True, check=False, **settings(folder)
    )
    torn = [name for name in ("dvc.lock", ".dvc/tmp/rwlock") if name.encode() in done.stderr]
    if done.returncode and torn and b"Running stage" not in done.stdout:
        # DVC cannot start from half a file of its own.
        print(f"  DVC refused its own {torn[0]}; rerunning with `reprlab repro`.")
        done = subprocess.run(
            environment.tool("pipeline.main", "repro"), capture_output=True, check=False, **settings(folder)
        )
    if done.returncode:
        return (done.stdout[-500:] + done.stderr[-2000:]).decode(errors="replace")
    client = MlflowClient(f"sqlite:///{folder}/mlflow.db")
    logged = sorted(
        (run.info.run_name, run.info.status, len(client.get_metric_history(run.info.run_id, "train_loss")),
         run.data.tags.get("reprlab.model_hash"), len(client.list_artifacts(run.info.run_id)))
        for run in client.search_runs([client.get_experiment_by_name("drill").experiment_id])
    )  # fmt: skip
    return [hash_path(folder / "artifacts/models" / name) for name in RUNS], logged


def run(scratch: Path, count: int, seed: int) -> list[str]:
    """What went wrong."""
    environment.prepare()
    problems, uses = [], dict.fromkeys(FAULTS, 0)
    with serving_params() as params:
        layout.create(scratch / "undisturbed", params, use_git=False)
        expected = finish(scratch / "undisturbed")
        if isinstance(expected, str):
            return [expected]
        for number, fault in enumerate((FAULTS + LATER_FAULTS * count)[:count]):
            folder, stage = (
                scratch / f"fault{number}",
                STAGES[(uses[fault] + FAULTS.index(fault) + seed) % len(STAGES)],
            )
            uses[fault] += 1
            stage = {cut_download: "download", corrupt_checkpoint: "train"}.get(fault, stage)
            layout.create(folder, params, use_git=False)
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            runner = RUNNERS[number % len(RUNNERS)]
            with psutil.Popen(environment.tool(runner, "repro"), **quiet, **settings(folder)) as process:
                fault(Attempt(folder, process, stage, random.Random(f"{seed} {number}")))
            Source.cut = None
            (folder / "params.yaml").write_text(params)
            found = finish(folder, runner)
            name = f"{number + 1}. {fault.__name__} at {stage} of {runner}, exit {process.returncode}"
            print(f"{name}: {'recovered' if found == expected else found}", flush=True)
            problems += [f"{name}: {found}"] * (found != expected)
            shutil.rmtree(folder, ignore_errors=True)
    return problems


def serve_faults(scratch: Path) -> list[str]:
    """Stop `reprlab serve` as a run starts, and kill it in mid-run.

    Started again, it must finish a run.
    """
    problems = []
    with serving_params() as params:
        for how, sign in ((signal.SIGTERM, "Beginning flow run"), (signal.SIGKILL, "Running stage")):
            layout.create(folder := scratch / f"serve{how}", params, use_git=False)
            with socket.create_server(("127.0.0.1", 0)) as free:
                port = str(free.getsockname()[1])
            command = environment.tool("pipeline.main", "serve", "--interval", "20", "--port", port)
            for awaited, ending in ((sign, how), ("The report is", signal.SIGTERM)):
                log = folder / f"{len(awaited)}.log"
                with (
                    log.open("w") as out,
                    subprocess.Popen(command, stdout=out, stderr=out, **settings(folder)) as served,
                ):
                    deadline = time.monotonic() + 300
                    while awaited not in log.read_text() and time.monotonic() < deadline:
                        time.sleep(0.05)
                    served.send_signal(ending)
                problems += [f"serve, {how.name}: it never said {awaited!r}"] * (
                    awaited not in log.read_text()
                )
                time.sleep(2)  # for its children to let go of the port
            print(f"serve, {how.name}: {problems or 'recovered'}", flush=True)
    return problems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        problems = run(Path(scratch), arguments.faults, arguments.seed) + serve_faults(Path(scratch))
    print(f"{arguments.faults + 2 - len(problems)} of {arguments.faults + 2} recovered.")
    sys.exit(bool(problems))


if __name__ == "__main__":
    main()
