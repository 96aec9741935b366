"""Stages that start in a moment: on Linux each is forked from one process that has imported the libraries.

That process belongs to one `dvc repro` or one flow, and ends with it. It imports no model or stage, so each
stage still runs the code that is on disk. A forked stage ends when the command that asked for it does.
"""

import gc
import hashlib
import json
import os
import select
import signal
import socket
import struct
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from pipeline.environment import tool

LIBRARIES = (
    "torch", "safetensors.torch", "scipy.sparse", "scipy.special", "pyarrow.parquet", "pydantic.main",
    "regex", "sklearn.cluster", "sklearn.linear_model", "sklearn.feature_extraction.text", "tqdm",
)  # fmt: skip
# Libraries read the environment as they load, so stages share a process only if all the rest is equal.
_PER_STAGE = ("DVC_STAGE", "DVC_ROOT", "REPRLAB_WORKSPACE", "PWD", "OLDPWD", "_")
_KILLED = 128 + signal.SIGKILL


def delegate() -> int | None:
    """Run this command in a forked process, and give its exit code; None if it should run here."""
    if sys.platform != "linux" or os.environ.get("REPRLAB_WARM") == "0" or not (owner := _owner()):
        return None
    shared = sorted(item for item in os.environ.items() if item[0] not in _PER_STAGE)
    address = f"\0reprlab-{hashlib.sha256(json.dumps([sys.executable, owner, shared]).encode()).hexdigest()}"
    with socket.socket(socket.AF_UNIX) as listener, suppress(OSError):  # the address is taken once it runs
        listener.bind(address)
        listener.listen(128)
        subprocess.Popen(
            tool("pipeline.warm", str(listener.fileno()), str(owner)),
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
        connection.sendall(json.dumps([sys.argv, str(Path.cwd()), dict(os.environ)]).encode() + b"\n")
        try:
            return (connection.recv(1) or [_KILLED])[0]
        except KeyboardInterrupt:
            return 128 + signal.SIGINT


def _owner() -> int | None:
    if owner := os.environ.get("REPRLAB_OWNER"):
        return int(owner)
    if "DVC_STAGE" not in os.environ:
        return None
    # DVC starts a stage through a shell, which may or may not still be there.
    name, _, rest = Path(f"/proc/{os.getppid()}/stat").read_text(encoding="utf-8").rpartition(")")
    return int(rest.split()[1]) if name.endswith("sh") else os.getppid()


def _is_ours(connection: socket.socket) -> bool:
    """Any user of the machine can reach such an address."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
    return struct.unpack("3i", credentials)[1] == os.getuid()


def _serve(listener: socket.socket, owner: int) -> None:
    ended = os.pidfd_open(owner)
    gc.set_threshold(200_000)
    for name in LIBRARIES:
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
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    connection.sendall(b".")
    for number, stream in enumerate(socket.recv_fds(connection, 1, 3)[1]):
        os.dup2(stream, number)
    # The old streams still take these for /dev/null.
    sys.stdout, sys.stderr = (os.fdopen(n, "w", 1, errors="backslashreplace", closefd=False) for n in (1, 2))
    sys.argv, folder, environment = json.loads(connection.makefile().readline())
    os.chdir(folder)
    os.environ.update(environment)

    def watch() -> None:
        with suppress(OSError):
            connection.recv(1)
        os._exit(_KILLED)

    threading.Thread(target=watch, daemon=True).start()
    try:
        code = import_module("pipeline.main").run_here()
    except Exception:
        traceback.print_exc()
        code = 1
    sys.stdout.flush()
    sys.stderr.flush()
    return code


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2]))
