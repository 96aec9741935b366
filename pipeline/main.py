"""The `reprlab` command's entry point."""

import gc
import io
import os
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from pipeline import environment
from reprlab.errors import InputError, suggest
from reprlab.files import read_json
from reprlab.terminal import plain
from stages import paths

HEAVY_STAGES = ("train", "evaluate", "trial")
STAGES = {
    **{name: f"stages.{name}" for name in ("plan", "download", "tokenize", "cooccur", "train", "evaluate")},
    "trial": "pipeline.tuning.trial",
    "report": "pipeline.report.stage",
    "publish": "pipeline.tracking.publish",
    "flow": "pipeline.execution.flow",
}


def main() -> None:
    if os.name != "posix":
        sys.exit("reprlab's commands need Linux or macOS. On Windows, run them in WSL.")
    environment.prepare()
    if sys.argv[1:] == ["repro"]:  # an idle rerun should not wait for the command-line framework
        from pipeline.execution.repro import repro

        sys.exit(_reporting_errors(repro))
    if sys.argv[1:] == ["stage", "plan"]:
        sys.exit(_reporting_errors(_run_plan_stage))
    is_heavy = len(sys.argv) > 3 and sys.argv[1] == "stage" and sys.argv[2] in HEAVY_STAGES
    sys.exit(_reporting_errors(_run_heavy_stage) if is_heavy else run_here())


def run_here() -> int:
    return _reporting_errors(_run_command)


def _reporting_errors(action: Callable[[], int]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a corpus may hold what the locale cannot show
    try:
        return action()
    except (InputError, OSError) as error:
        print(plain(f"Error: {error}"), file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1


def _run_command() -> int:
    if sys.argv[1:2] == ["stage"]:
        run_stage(*sys.argv[2:])
    else:
        from pipeline.cli import app

        app(prog_name="reprlab")
    return 0


def _run_warm(threads: int | None) -> int:
    from pipeline.execution import warm
    from stages import costs

    if not os.environ.get("OMP_NUM_THREADS"):  # a sentence encoder's bytes do not depend on its threads
        os.environ["REPRLAB_ENCODER_THREADS"] = str(costs.cores())
    if threads:
        os.environ["OMP_NUM_THREADS"] = str(threads)
    code = warm.delegate("pipeline.main:run_here")
    return _run_command() if code is None else code


def _run_plan_stage() -> int:
    """Checking new settings imports torch, which the stages to come need too."""
    from pipeline.execution import cores
    from stages.plan import remembered_plans

    return _run_command() if remembered_plans() else _run_warm(cores.threads_for(None))


def _run_heavy_stage() -> int:
    from pipeline.execution import cores

    def compute() -> int:
        return _run_warm(cores.threads_for(job))

    stage, name = sys.argv[2:4]
    job = read_json(Path(name))["run"] if stage == "trial" else name
    workers, owner = cores.side_by_side(job), environment.pipeline_process()
    if stage == "trial" or workers == 1 or not owner or "DVC_STAGE" not in os.environ:
        return compute()
    from pipeline.execution import ahead

    return ahead.run_stage(stage, name, owner, workers, compute)


def run_stage(stage: str = "", *arguments: str) -> None:
    """What dvc.yaml calls. A pipeline starts dozens of these, so they skip the command-line framework."""
    if stage not in STAGES:
        raise InputError(f"No stage is called {stage!r}. {suggest(stage, STAGES)}")
    os.environ.setdefault("REPRLAB_VECTORS", str(paths.state("vectors")))
    # Importing torch and scikit-learn creates millions of objects and little garbage.
    gc.set_threshold(200_000)
    import_module(STAGES[stage]).run(*arguments)
    gc.freeze()  # nor is there need to walk them all at exit


if __name__ == "__main__":
    main()
