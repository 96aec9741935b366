"""Start commands that end when we do, even if we are killed with `kill -9`.

Each command is the child of a small guard process, in a process group of their own. The guard reads from a
pipe that we hold open. When we end for any reason the pipe closes, and the guard kills the whole group.
"""

import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pipeline.environment import tool

STOP_SECONDS = 15


def start(command: list[str], **settings: Any) -> subprocess.Popen:
    """Start `command` under a guard, with `settings` for `Popen`, and return the guard's process.

    To end the command, use the result in a `with` block or close its stdin.
    """
    return subprocess.Popen(
        tool("pipeline.guard", *command), stdin=subprocess.PIPE, start_new_session=True, **settings
    )


@contextmanager
def running(command: list[str], **settings: Any) -> Iterator[subprocess.Popen]:
    """Yield `start(command, **settings)`. On exit, interrupt it first so it can tidy up, then kill it."""
    with start(command, **settings) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, signal.SIGINT)
                process.wait(STOP_SECONDS)


def is_taken(port: int) -> bool:
    """Return whether something listens on this `port` of the loopback address."""
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Failed(RuntimeError):
    """A command ended badly. The message is what it printed."""


class Commands:
    """Runs commands to their end, from any thread, until it is closed.

    They run in `folder`, with the variables of `environment` added to this process's.
    """

    def __init__(self, folder: Path | None = None, **environment: str) -> None:
        self.folder = folder
        # Stages fork from one warm process, which lives as long as the outermost owner does.
        self.environment = {"REPRLAB_OWNER": os.environ.get("REPRLAB_OWNER", str(os.getpid())), **environment}
        self._running: set[subprocess.Popen] = set()
        self._lock, self._closed = threading.Lock(), False

    def run(self, command: list[str], folder: Path | None = None, **environment: str) -> str:
        """Run a `command` in a `folder`, with more `environment`. Return its output, or raise Failed."""
        settings = {"cwd": folder or self.folder, "env": os.environ | self.environment | environment}
        with self._lock:
            if self._closed:
                raise Failed("Cancelled.")
            process = start(
                command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace", **settings
            )
            self._running.add(process)
        with process:
            assert process.stdout
            output, code = process.stdout.read().strip(), process.wait()
        with self._lock:
            self._running.remove(process)
        if code:
            raise Failed(output or "It was killed.")
        return output

    def dvc(self, *arguments: str) -> str:
        """Run DVC with `arguments`, waiting for its lock, and return its output."""
        return self.run(tool("dvc", "--wait-for-lock", *arguments))

    def close(self) -> None:
        """End the commands that are under way, and refuse new ones."""
        with self._lock:
            self._closed = True
            for process in self._running:
                assert process.stdin
                process.stdin.close()


def _guard(command: list[str]) -> None:
    """Run `command`, and kill the whole process group once standard input closes."""

    def watch() -> None:
        os.read(0, 1)
        os.killpg(0, signal.SIGKILL)

    signal.signal(signal.SIGINT, lambda *_: None)  # that is for the command to answer
    threading.Thread(target=watch, daemon=True).start()
    code = subprocess.run(command, stdin=subprocess.DEVNULL, check=False).returncode
    if code < 0:  # killed, so its own children may be left
        os.killpg(0, signal.SIGKILL)
    sys.exit(code)


if __name__ == "__main__":
    _guard(sys.argv[1:])
