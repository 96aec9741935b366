"""Stages and trials on this machine."""

import tempfile
import threading
from pathlib import Path
from typing import Any

from pipeline.guard import Commands
from reprlab.files import read_json, write_json
from stages import costs


class Local:
    """Runs up to `jobs` stages or trials at once, from any thread."""

    def __init__(self, jobs: int) -> None:
        share = max(1, costs.cores() // jobs)
        # With one job the stages share out the cores, as they do under `dvc repro`.
        shared = {"REPRLAB_THREADS": str(share), "REPRLAB_JOBS": "1"} if jobs > 1 else {}
        self.jobs, self.commands, self._slots = jobs, Commands(None, **shared), threading.Semaphore(jobs)

    def stage(self, name: str, ancestors: list[str]) -> str:
        with self._slots:
            return self.commands.dvc("repro", "--single-item", name)

    def trial(self, request: dict[str, Any], ancestors: list[str]) -> dict[str, Any]:
        with self._slots:
            return run_trial(self.commands, request)

    def close(self) -> None:
        self.commands.close()


def run_trial(commands: Commands, request: dict[str, Any]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        asked, answered = Path(folder, "request.json"), Path(folder, "result.json")
        write_json(asked, request)
        commands.stage("trial", str(asked), str(answered))
        return read_json(answered)
