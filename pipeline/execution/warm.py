"""Start stages quickly, by forking them from a server process that has already imported torch and the like.

Importing those takes seconds, and a pipeline has dozens of stages. On Linux the first stage starts the
server, which ends with the `dvc repro` or scheduler that the stage belongs to. Each stage hands the server
its arguments, environment and streams, and waits for the exit code of the fork. The server imports none of
our models, so a stage always runs the code that is on disk.
"""

import gc
import json
import os
import re
import select
import signal
import socket
import struct
import subprocess
import sys
import threading
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

from pipeline.environment import pipeline_process, tool
from reprlab.files import hash_json

LIBRARIES = (
    "torch", "safetensors.torch", "scipy.sparse", "scipy.special", "pyarrow.parquet", "pydantic.main",
    "regex", "sklearn.cluster", "sklearn.linear_model", "sklearn.feature_extraction.text", "tqdm",
)  # fmt: skip
# Libraries read the environment as they load, so stages share a process only if all but these are equal.
_READ_LATER = re.compile(
    r"(DVC|GIT|REPRLAB|PREFECT|AWS)_\w+|MLFLOW_TRACKING_URI|"
    r"KMP_(DUPLICATE_LIB_OK|INIT_AT_FORK)|(OLD)?PWD|PATH|SHLVL|_"
)
_KILLED = 128 + signal.SIGKILL


def delegate(entry: str = "pipeline.main:run_here", libraries: Sequence[str] = LIBRARIES) -> int | None:
    """Run this command in a forked process.

    Args:
        entry: The function that runs the command and returns its exit code, as `module:function`.
        libraries: The modules that the process imports before it forks.

    Returns:
        The exit code, or None if the command should run here.
    """
    if sys.platform != "linux" or os.environ.get("REPRLAB_WARM") == "0" or not (owner := pipeline_process()):
        return None
    shared = sorted(item for item in os.environ.items() if not _READ_LATER.fullmatch(item[0]))
    address = f"\0reprlab-{hash_json([sys.executable, owner, shared, libraries])}"
    with socket.socket(socket.AF_UNIX) as listener, suppress(OSError):  # the address is taken once it runs
        listener.bind(address)
        listener.listen(128)
        subprocess.Popen(
            tool(__name__, str(listener.fileno()), str(owner), *libraries),
            pass_fds=[listener.fileno()],
            start_new_session=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(address)
            if not _is_ours(connection) or not connection.recv(1):
                return None
        except OSError:
            return None
        socket.send_fds(connection, [b"."], [0, 1, 2])
        connection.sendall(json.dumps([entry, sys.argv, str(Path.cwd()), dict(os.environ)]).encode() + b"\n")
        try:
            return (connection.recv(1) or [_KILLED])[0]
        except KeyboardInterrupt:
            return 128 + signal.SIGINT


def _is_ours(connection: socket.socket) -> bool:
    """Return whether the peer runs as this user. Any user of the machine can reach such an address."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
    return struct.unpack("3i", credentials)[1] == os.getuid()


def _serve(listener: socket.socket, owner: int, libraries: Sequence[str]) -> None:
    """Import `libraries`, and then fork for each connection until the process `owner` ends."""
    ended = os.pidfd_open(owner)
    gc.set_threshold(200_000)
    for name in libraries:
        import_module(name)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while ended not in select.select([ended, listener.fileno()], [], [])[0]:
        with listener.accept()[0] as connection:
            if _is_ours(connection) and not os.fork():
                listener.close()
                try:
                    connection.sendall(bytes([_run(connection)]))
                finally:
                    os._exit(0)
    os.killpg(0, signal.SIGKILL)


def _run(connection: socket.socket) -> int:
    """In a fork, take over the client's streams and environment, run its command, and return the code."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    connection.sendall(b".")
    for number, stream in enumerate(socket.recv_fds(connection, 1, 3)[1]):
        os.dup2(stream, number)
        os.close(stream)
    # The old streams still take these for /dev/null.
    sys.stdout, sys.stderr = (os.fdopen(n, "w", 1, errors="backslashreplace", closefd=False) for n in (1, 2))
    entry, sys.argv, folder, environment = json.loads(connection.makefile().readline())
    os.chdir(folder)
    for name in set(filter(_READ_LATER.fullmatch, os.environ)) - set(environment):
        del os.environ[name]
    os.environ.update(environment)

    def watch() -> None:
        with suppress(OSError):
            connection.recv(1)
        os._exit(_KILLED)

    threading.Thread(target=watch, daemon=True).start()
    try:
        code = resolve_name(entry)()
    except SystemExit as ended:
        code = int(ended.code or 0)
    except Exception:
        traceback.print_exc()
        code = 1
    sys.stdout.flush()
    sys.stderr.flush()
    return code


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2]), sys.argv[3:])
