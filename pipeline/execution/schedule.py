"""Serve the flow on a schedule, with a Prefect server of its own unless one is named."""

import argparse
import json
import os
import platform
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from pipeline import guard
from pipeline.environment import tool
from reprlab.errors import InputError
from reprlab.files import hash_json
from stages.workspace import HERE

START_SECONDS = 180


def serve(cron: str | None, interval: int | None, timezone: str | None, port: int, **parameters: Any) -> int:
    """Run the flow on a schedule until it is interrupted, and return the exit code.

    The flow's process and the server's are guarded, so neither outlives this one.
    """
    from prefect.settings import get_current_settings

    settings = {"cron": cron, "interval": interval, "timezone": timezone, "parameters": parameters}
    _schedule(settings)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        if not get_current_settings().api.url:
            os.environ["PREFECT_API_URL"] = stack.enter_context(_local_server(port))
        return stack.enter_context(
            guard.running(tool("pipeline.execution.schedule", json.dumps(settings)))
        ).wait()
    return 0


def _schedule(settings: dict[str, Any]) -> Any:
    """Return Prefect's schedule for `settings`. Raise InputError if they are not a valid one."""
    from prefect.client.schemas.schedules import construct_schedule

    try:
        return construct_schedule(**{key: settings[key] for key in ("cron", "interval", "timezone")})
    except (ValueError, KeyError) as error:
        problem = error.errors()[0]["msg"] if hasattr(error, "errors") else error
        raise InputError(f"That is not a schedule. {problem}") from None


@contextmanager
def _local_server(port: int) -> Iterator[str]:
    """Run a Prefect server on `port` for the block, and yield the address of its API."""
    if guard.is_taken(port):
        raise InputError(
            f"Port {port} is taken. Give another --port, or name that server in PREFECT_API_URL."
        )
    os.environ.setdefault("PREFECT_HOME", str(HERE.state("prefect")))
    url = f"http://127.0.0.1:{port}"
    command = tool("prefect", "--no-prompt", "server", "start", "--host", "127.0.0.1", "--port", str(port))
    with guard.running(
        command, stdout=subprocess.DEVNULL, env=os.environ | {"PREFECT_API_URL": f"{url}/api"}
    ) as server:
        deadline = time.monotonic() + START_SECONDS
        while not guard.is_taken(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise OSError("The Prefect server did not start.")
            time.sleep(0.2)
        print(f"Prefect is at {url}. Ctrl+C stops it.", flush=True)
        yield f"{url}/api"


def _serve_flow(settings: dict[str, Any]) -> None:
    from prefect.types.entrypoint import EntrypointType

    from pipeline.execution.flow import pipeline

    pipeline.serve(
        deployment_name(Path.cwd()),
        schedules=[_schedule(settings)],
        # A run that falls due while another is under way ends at once, so that none pile up.
        parameters={
            "workspace": str(Path.cwd()),
            "skip_if_busy": True,
            "scope": "nightly",
            **settings["parameters"],
        },
        limit=2,
        entrypoint_type=EntrypointType.MODULE_PATH,
    )


def deployment_name(workspace: Path) -> str:
    """Return a name that no other workspace has, since Prefect replaces a deployment of the same name."""
    folder = re.sub(r"[^\w-]+", "-", workspace.name)[:60]
    return f"{folder}-{hash_json([platform.node(), str(workspace)])[:8]}"


def locate_workspace() -> dict[str, str]:
    """Return the folder of prefect.yaml and its deployment name, wherever `prefect deploy` was typed.

    That file calls this as a step.
    """
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--prefect-file", type=Path, default=Path("prefect.yaml"))
    folder = parser.parse_known_args()[0].prefect_file.resolve().parent
    return {"path": str(folder), "name": deployment_name(folder)}


if __name__ == "__main__":
    os.environ["PYTHONSAFEPATH"] = "1"  # so that a user's own pipeline.py shadows nothing in a flow run
    _serve_flow(json.loads(sys.argv[1]))
