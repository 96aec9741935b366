"""`reprlab repro` may change the time that a run takes, and nothing else."""

import shutil
import signal
import subprocess
import sys

import psutil
import pytest
from filelock import FileLock

from pipeline.execution import cores
from pipeline.execution.executor import Executor
from pipeline.execution.graph import Stage
from reprlab.files import write_json
from stages import costs
from stages.workspace import HERE
from tests.pipeline.workspace import CHAIN, read_until

FOLDERS = ("artifacts/corpora", "artifacts/models", "artifacts/lineage", "results")


def test_plain_dvc_gives_the_same_bytes_and_the_same_lock_file(finished, tmp_path):
    clone = finished.clone(tmp_path / "clone")
    clone.run("dvc", "repro")
    assert clone.hashes() == finished.hashes() and clone.locked() == finished.locked()


@pytest.mark.drill
def test_a_terminal_shows_one_progress_bar_and_ends_with_the_advice(workspace):
    shutil.rmtree(workspace.path / "results/unigram")
    shown = workspace.run_in_terminal("reprlab", "repro")
    lines = [line.rpartition("\r")[2] for line in shown.split("\r\n")]
    assert " stages |" in shown and "/s]" not in shown and "Running stage" not in shown
    assert len(lines) < 40 and any("reprlab predict" in line for line in lines[-24:])


def test_a_torn_lock_is_mended_and_an_idle_run_is_noticed(finished, workspace):
    shutil.rmtree(workspace.path / "results")
    (workspace.path / "dvc.lock").write_text("schema: '2.0'\nstages:\n  plan:\n    cm")
    assert "dvc.lock was damaged" in workspace.run("reprlab", "repro")
    assert workspace.locked() == finished.locked()
    idle = workspace.run("reprlab", "repro")
    assert "Nothing has changed" in idle and "Running stage" not in idle and "Routing: use" in idle
    (workspace.path / "results/nade/metrics.json").unlink()
    assert "Nothing has changed" not in workspace.run("reprlab", "repro")
    assert workspace.hashes(*FOLDERS) == finished.hashes(*FOLDERS)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_second_run_waits_and_an_ended_one_leaves_no_process(workspace, how):
    endless = CHAIN["derived_runs"]["nade"] | {"epochs": 10**7, "patience": None}
    workspace.change_params(derived_runs={"endless": endless})
    workspace.keep_apart()
    with (
        FileLock(workspace.path / ".reprlab/flow.lock") as lock,
        workspace.running("reprlab", "repro") as run,
    ):
        assert "Running stage" not in read_until(run, "Waiting for another run")
        lock.release()
        read_until(run, "Running stage 'train_derived@endless'")
        started = workspace.processes()
        run.send_signal(how)
        said = run.stdout.read()
        assert run.wait() != 0
    assert said == "Interrupted. The same command goes on from here.\n" * (how == signal.SIGINT)
    psutil.wait_procs([*started, *workspace.processes()], 60)
    assert len(started) > 1 and not workspace.processes()


def test_a_failed_stage_stops_only_what_builds_on_it(workspace):
    mine = "  broken: {cmd: 'false', outs: [a]}\n  later: {cmd: cp a b, deps: [a]}\n  other: {cmd: touch c}\n"
    workspace.edit("dvc.yaml", "  report:\n", f"{mine}  report:\n")
    printed = workspace.run("reprlab", "repro", succeeds=False)
    assert "These stages failed: broken." in printed and "'later'" not in printed
    assert (workspace.path / "c").exists() and "Routing: use" in printed


@pytest.mark.parametrize(
    ("size", "plan", "asked", "threads", "side_by_side"),
    [
        (1, {}, "", 1, 4),
        (1, {"threads": 2}, "", 2, 2),
        (cores.SMALL_CORPUS_BYTES, {}, "", None, 1),
        (1, {"threads": 2}, "4", 4, 2),
    ],
)
def test_the_corpus_and_the_model_decide_the_threads(
    tmp_path, monkeypatch, size, plan, asked, threads, side_by_side
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    monkeypatch.setattr(costs, "cores", lambda: 8)
    write_json(HERE.plan("train", "run"), {"corpus": "c", **plan})
    (HERE.corpora / "c").mkdir(parents=True)
    (HERE.corpora / "c/train.tokens.npy").write_bytes(bytes(size))
    executor, stage = Executor(), Stage("train@run", (), (["sh", "-c", "reprlab stage train run"],), tmp_path)
    assert (cores.threads_for("train", "run"), executor.slots // executor.size(stage)) == (
        threads,
        side_by_side,
    )
    executor.close()


def test_a_disk_that_fills_as_dvc_takes_its_lock_ends_the_run(workspace):
    script = """
import resource
from pipeline.execution.graph import Graph
with Graph() as graph:
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    try:
        graph.must_run("report")
    except OSError:
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        raise
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=workspace.path, capture_output=True, timeout=120
    )
    assert b"File too large" in done.stderr
