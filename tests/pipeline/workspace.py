"""A real workspace on a tiny corpus, driven by the real commands."""

import csv
import os
import re
import select
import shutil
import signal
import subprocess
import termios
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil
from ruamel.yaml import YAML

from reprlab.files import hash_path, read_json, visible_files
from tests.pipeline import forking
from tests.samples import write_csv

ROOT = Path(__file__).parents[2]
TINY = {"corpus": "themes", "hidden": 8, "epochs": 2}
QUICK = {"skip": ["search", "few_labels", "clustering", "pictures"]}
# One run of each section, in a chain.
CHAIN = {
    "runs": {"unigram": {"model": "unigram", "corpus": "themes"}},
    "cooccurrence_runs": {"ppmi": {"model": "ppmi_svd", "corpus": "themes", "hidden": 4}},
    "derived_runs": {"nade": {"model": "docnadee", **TINY, "prior": "ppmi", "init_from": "none"}},
}


def params(**sections):
    corpora = {"themes": {"source": "themes.csv", "label": "label"}}
    return {
        "extra_seeds": [],
        "corpora": corpora,
        "runs": {},
        "cooccurrence_runs": {},
        "derived_runs": {},
    } | sections


class Workspace:
    def __init__(self, path):
        self.path, self.environment = path, {}
        # Turned off by tests of start-up and of signals, which need the commands as users have them.
        self.forks = True

    @classmethod
    def create(cls, path, **sections):
        workspace = cls(path)
        (path / ".dvc").mkdir(parents=True)
        for name in ("dvc.yaml", ".dvcignore", ".gitignore", ".dvc/config", ".dvc/.gitignore"):
            shutil.copyfile(ROOT / name, path / name)
        write_csv(path / "themes.csv")
        workspace.write_params(params(**sections))
        workspace.start_git()
        return workspace

    def start_git(self):
        self.run("git", "init", "--quiet")
        self.run("git", "config", "user.name", "test")
        self.run("git", "config", "user.email", "test@example.invalid")
        self.commit()

    def copy_code(self):
        """So that a test may edit it."""
        for package in ("reprlab", "stages", "pipeline"):
            shutil.copytree(ROOT / package, self.path / package)
        self.environment["PYTHONPATH"] = str(self.path)
        self.commit()

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--quiet", "--allow-empty", "--message", "test")

    def clone(self, path):
        self.run("git", "clone", "--quiet", ".", str(path))
        return Workspace(path)

    def copy(self, path):
        shutil.copytree(self.path, path, symlinks=True)
        return Workspace(path)

    @property
    def settings(self):
        # With one owner and one environment, all tests' stages fork from one warm process.
        environment = os.environ | {"REPRLAB_OWNER": str(os.getpid()), "PYTEST_CURRENT_TEST": ""}
        environment |= self.environment
        if self.forks:
            environment["PATH"] = f"{forking.commands()}{os.pathsep}{environment['PATH']}"
        environment = {key: value for key, value in environment.items() if value is not None}
        return {"cwd": self.path, "env": environment, "text": True, "stderr": subprocess.STDOUT}

    def run(self, *command, succeeds=True):
        done = subprocess.run(command, stdout=subprocess.PIPE, timeout=600, **self.settings)
        assert (done.returncode == 0) == succeeds, done.stdout
        return done.stdout

    def run_in_terminal(self, *command):
        screen, terminal = os.openpty()
        termios.tcsetwinsize(terminal, (40, 110))
        shown = b""
        with subprocess.Popen(command, stdout=terminal, **self.settings) as process:
            while process.poll() is None or select.select([screen], [], [], 0)[0]:
                if select.select([screen], [], [], 0.1)[0]:
                    shown += os.read(screen, 1 << 16)
        os.close(screen), os.close(terminal)
        assert not process.returncode, shown
        return shown.decode()

    @contextmanager
    def running(self, *command):
        """A command in the background, ended on the way out. `read_until` follows its output."""
        self.forks = False
        # A shell's background job ignores Ctrl-C, and hands that down to what the tests start.
        heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, preexec_fn=heeding, **self.settings
        ) as process:
            try:
                yield process
            finally:
                process.terminate()
                if not process.stdout.closed:
                    process.stdout.read()

    def keep_apart(self):
        """Give its commands a warm process of their own, which must end with them."""
        self.environment["REPRLAB_OWNER"] = None

    def processes(self):
        """Those whose folder is this workspace."""
        return [p for p in psutil.process_iter(["cwd", "cmdline"]) if p.info["cwd"] == str(self.path)]

    def change_params(self, **sections):
        self.write_params(YAML(typ="safe").load(self.path / "params.yaml") | sections)

    def locked(self):
        return YAML(typ="safe").load(self.path / "dvc.lock")["stages"]

    def standings(self):
        return {entry["run"]: entry for entry in read_json(self.path / "reports/standings.json")["runs"]}

    def repro(self):
        """The stages whose command ran, besides the two that always do."""
        return stages_run(self.run("reprlab", "repro"))

    def write_params(self, values):
        YAML().dump(values, self.path / "params.yaml")

    def edit(self, name, old, new):
        text = (self.path / name).read_text()
        assert old in text
        (self.path / name).write_text(text.replace(old, new))

    def hashes(self, *folders):
        folders = folders or ("artifacts", "results")
        files = (file for folder in folders for file in visible_files(self.path / folder))
        return {file.relative_to(self.path).as_posix(): hash_path(file) for file in files}

    def leaderboard(self):
        with (self.path / "reports/leaderboard.csv").open(encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def mlflow(self):
        from mlflow import MlflowClient

        uri = self.environment.get("MLFLOW_TRACKING_URI", f"sqlite:///{self.path / 'mlflow.db'}")
        return MlflowClient(uri, uri)

    def mlflow_runs(self):
        """Oldest first."""
        client = self.mlflow()
        return client.search_runs([found.experiment_id for found in client.search_experiments()])[::-1]


def stages_run(output):
    return set(re.findall(r"Running stage '(.+?)'", output)) - {"plan", "publish"}


def read_until(process, awaited):
    """What it prints, up to the line that holds `awaited`."""
    printed = ""
    while awaited not in printed:
        line = process.stdout.readline()
        assert line, f"It ended without saying {awaited!r}:\n{printed}"
        printed += line
    return printed


def eventually(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.2)
    return found
