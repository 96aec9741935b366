"""The `reprlab` command's entry point."""

import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from pipeline import environment
from pipeline.guard import Failed
from reprlab import cache
from reprlab.errors import InputError, suggest
from reprlab.files import read_json
from reprlab.terminal import plain
from stages import costs
from stages.workspace import HERE

# These compute with torch and the like, and so are worth forking from a warm process.
HEAVY_STAGES = ("train", "topics", "evaluate", "trial", "advise", "route")
STAGES = {
    **{name: f"stages.{name}" for name in ("download", "tokenize", "cooccur", "train", "topics", "evaluate")},
    "plan": "pipeline.planning",
    "trial": "pipeline.tuning.trial",
    "report": "pipeline.report.stage",
    "route": "pipeline.routers",
    "advise": "pipeline.report.first_advice",
    "publish": "pipeline.tracking.publish",
    "flow": "pipeline.execution.flow",
}


def main() -> None:
    """Run the command line, and exit with its code."""
    if os.name != "posix":
        sys.exit("reprlab's commands need Linux or macOS. On Windows, run them in WSL.")
    environment.prepare()
    sys.exit(_reporting_errors(_run_stage_warm if sys.argv[1:2] == ["stage"] else _run_command))


def run_here() -> int:
    """Run the command line in this process, and return its exit code."""
    return _reporting_errors(_run_command)


def _reporting_errors(action: Callable[[], int]) -> int:
    """Return the exit code of `action`. An expected error is printed as a message, with no traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a corpus may hold what the locale cannot show
    if HERE.graph.is_file() and os.access(HERE.home, os.W_OK):
        cache.use(HERE.cache)
    gc.set_threshold(200_000)  # importing libraries creates millions of objects and little garbage
    try:
        return action()
    except (InputError, OSError, Failed) as error:
        print(plain(f"Error: {str(error).removeprefix('Error: ')}"), file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        return 128 + signal.SIGINT
    finally:
        gc.freeze()  # nor is there need to walk them all at exit


def _run_command() -> int:
    """Run the command in `sys.argv`.

    A pipeline starts dozens of stages, and an idle rerun should be quick, so both skip Typer.
    """
    if sys.argv[1:2] == ["stage"]:
        _run_stage(*sys.argv[2:])
    elif sys.argv[1:] == ["repro"]:
        from pipeline.execution.repro import repro

        repro()
    else:
        from pipeline.cli import app

        app(prog_name="reprlab")
    return 0


def _run_stage_warm() -> int:
    """Run a stage. A heavy one gets its number of threads, and is forked from the warm process."""
    from pipeline.execution import cores, warm

    stage, job = [*sys.argv[2:], "", ""][:2]
    # Checking new settings imports torch too.
    if stage not in HEAVY_STAGES and (stage != "plan" or import_module("stages.plan").remembered_plans()):
        return _run_command()
    if not os.environ.get("OMP_NUM_THREADS"):  # a sentence encoder's bytes do not depend on its threads
        os.environ["REPRLAB_ENCODER_THREADS"] = str(costs.cores())
    if threads := cores.threads_for(stage, read_json(Path(job))["run"] if stage == "trial" else job):
        os.environ["OMP_NUM_THREADS"] = str(threads)
    code = warm.delegate("pipeline.main:run_here")
    return _run_command() if code is None else code


def _run_stage(stage: str = "", *arguments: str) -> None:
    if stage not in STAGES:
        raise InputError(f"No stage is called {stage!r}. {suggest(stage, STAGES)}")
    if os.environ.get("REPRLAB_YIELD"):  # to the stages that the first advice waits for
        os.nice(10)
    with costs.timed(stage, *arguments[:1]):
        import_module(STAGES[stage]).run(*arguments)
    if stage == "train" and HERE.check_format() < 3:  # that graph has no stage for the topics
        import_module(STAGES["topics"]).run(*arguments)


if __name__ == "__main__":
    main()
