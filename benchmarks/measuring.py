"""The wall time, processor time and peak memory of a command and of all that it starts."""

import os
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil


@dataclass
class Cost:
    wall: float = 0.0
    # Of the whole machine, which must therefore be quiet.
    processor: float = 0.0
    # Of the largest single process, in bytes.
    peak: int = 0
    # Each line that it printed, with the cost until then.
    lines: list[tuple[str, "Cost"]] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.wall:.1f} s, {self.processor:.1f} s, {self.peak / 1e9:.2f} GB"

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.wall + other.wall, self.processor + other.processor, max(self.peak, other.peak))

    def at(self, words: str) -> tuple[str, "Cost"]:
        """The first line that holds these words."""
        return next(own for own in self.lines if words in own[0])


def measure(folder: Path, *command: str, **environment: str) -> Cost:
    cost, done = Cost(), threading.Event()
    started = time.perf_counter(), _busy_seconds()

    def so_far() -> Cost:
        return Cost(time.perf_counter() - started[0], _busy_seconds() - started[1], cost.peak)

    def watch() -> None:
        # Forked stages are no children of the command, but they work in its folder.
        while not done.wait(0.25):
            for process in psutil.process_iter():
                with suppress(psutil.Error):
                    if process.pid != os.getpid() and Path(process.cwd()).is_relative_to(folder):
                        cost.peak = max(cost.peak, process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    env = {key: value for key, value in os.environ.items() if key != "REPRLAB_VECTORS"} | environment
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=env, text=True
    ) as process:
        cost.lines = [(line.strip(), so_far()) for line in process.stdout]
    done.set()
    assert not process.returncode, "\n".join(line for line, _ in cost.lines[-30:])
    return Cost(so_far().wall, so_far().processor, cost.peak, cost.lines)


def _busy_seconds() -> float:
    times = psutil.cpu_times()
    return times.user + times.nice + times.system
