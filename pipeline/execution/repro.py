"""`reprlab repro`: a quick check that something has changed, and then `dvc repro`."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from pipeline.environment import tool
from pipeline.execution import graph
from pipeline.workspace.layout import shipped
from reprlab.errors import InputError
from reprlab.files import hash_json, read_json, write_json
from stages import paths
from stages.plan import remembered_plans, stored_plans

# All that the stages of our dvc.yaml read and write, beside what the plans hold.
WATCHED = ("dvc.yaml", "dvc.lock", "artifacts", "results", "reports")


def repro() -> int:
    """Bring the workspace in the current folder up to date, and return the exit code."""
    paths.require_workspace()
    paths.state().mkdir(exist_ok=True)
    memo = paths.state("reproduced.json")
    with suppress(InputError):
        # Stages of the user's own have inputs that only DVC knows.
        is_ours = Path("dvc.yaml").read_bytes() == shipped("dvc.yaml").read_bytes()
        if is_ours and read_json(memo) == _stamp(remembered_plans()):
            from pipeline.tracking import publish

            print("Nothing has changed since the last run.")
            publish.run()
            return 0
    code = _run_dvc()
    if code > 0 and graph.repair():
        code = _run_dvc()
    if not code:  # with the plans that DVC ran, since params.yaml may have been edited in the meantime
        write_json(memo, _stamp(stored_plans()))
    return abs(code)


def _run_dvc() -> int:
    with subprocess.Popen(tool("dvc", "repro")) as dvc:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # DVC gets it too, and must have time to tidy up
        signal.signal(signal.SIGTERM, lambda *_: dvc.terminate())
        code = dvc.wait()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return code


def _stamp(plans: object) -> str:
    """Changes with the plans, and when a watched file is written, added or removed."""
    below = (Path(folder, name) for top in WATCHED for folder, _, names in os.walk(top) for name in names)
    files = sorted(path for path in (*map(Path, WATCHED), *below) if path.is_file() and path != paths.PAGE)
    return hash_json([plans, [(str(path), (s := path.stat()).st_size, s.st_mtime_ns) for path in files]])
