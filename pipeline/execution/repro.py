"""`reprlab repro`: a quick check that something has changed, and then the scheduler."""

import os
import shutil
import sys
from pathlib import Path

from pipeline.execution.display import Bar
from pipeline.execution.executor import Executor
from pipeline.execution.graph import LOCK_FILE
from pipeline.execution.scheduler import run_pipeline, workspace_lock
from pipeline.execution.scope import Scope
from pipeline.planning import accept_losses
from pipeline.printing import COLUMNS
from pipeline.workspace.layout import shipped
from reprlab import cache
from reprlab.files import hash_json
from stages.plan import remembered_plans, stored_plans
from stages.workspace import HERE


def repro(scope: Scope = "whole", *, accept: bool = False) -> None:
    """Bring the workspace in the current folder up to date. Raise Failed if a stage does.

    `scope` says how much of the field. With `accept`, it goes on although rows or classes are missing.
    """
    with workspace_lock():
        if accept:
            accept_losses()
        # Stages of the user's own have inputs that only DVC knows.
        is_ours = HERE.graph.read_bytes() == shipped("dvc.yaml").read_bytes()
        stamp = _stamp(remembered_plans())
        if is_ours and cache.recall("reproduced") in (["whole", stamp], [scope, stamp]):
            from pipeline.tracking import publish

            print("Nothing has changed since the last run.")
            publish.run()
            return
        if sys.stdout.isatty():  # the stages write to a pipe
            os.environ["COLUMNS"] = str(min(shutil.get_terminal_size().columns, COLUMNS))
        run_pipeline(Executor(display=Bar() if sys.stdout.isatty() else None), scope)
        # With the plans that were run, since params.yaml may have been edited in the meantime.
        cache.remember("reproduced", [scope, _stamp(stored_plans())])


def _stamp(plans: object) -> str:
    """Return a hash that changes with `plans`, and when a file of our stages is written or removed."""
    tops = (HERE.artifacts, HERE.results, HERE.reports)
    below = (Path(folder, name) for top in tops for folder, _, names in os.walk(top) for name in names)
    files = sorted(filter(Path.is_file, {HERE.graph, LOCK_FILE, *below} - {HERE.page, HERE.field_page}))
    return hash_json([plans, [(str(path), (s := path.stat()).st_size, s.st_mtime_ns) for path in files]])
