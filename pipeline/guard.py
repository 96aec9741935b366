"""Child processes that cannot outlive us, even if we are killed outright.

The child runs under a guard, in a process group of its own. The guard holds the reading end of a pipe
from us, and kills the group when that pipe closes.
"""

import os
import signal
import subprocess
import sys
import threading
from typing import Any

from pipeline.environment import tool


def start(command: list[str], **settings: Any) -> subprocess.Popen:
    """Use the result in a `with`, or close its stdin, to end the command."""
    return subprocess.Popen(
        tool("pipeline.guard", *command), stdin=subprocess.PIPE, start_new_session=True, **settings
    )


def _guard(command: list[str]) -> None:
    def watch() -> None:
        os.read(0, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
    code = subprocess.run(command, stdin=subprocess.DEVNULL, check=False).returncode
    if code < 0:  # killed, so its own children may be left
        os.killpg(0, signal.SIGKILL)
    sys.exit(code)


if __name__ == "__main__":
    _guard(sys.argv[1:])
