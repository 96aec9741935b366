"""The `reprlab` command's entry point."""

import gc
import io
import sys
from importlib import import_module

from pipeline import environment, warm
from reprlab.errors import InputError, suggest
from reprlab.terminal import plain

HEAVY_STAGES = ("train", "evaluate", "trial")
STAGES = {
    **{name: f"stages.{name}" for name in ("plan", "download", "tokenize", "cooccur", *HEAVY_STAGES)},
    "report": "pipeline.report.stage",
    "publish": "pipeline.publish",
    "flow": "pipeline.flow",
}


def main() -> None:
    environment.prepare()
    is_heavy = any(sys.argv[1:3] == ["stage", name] for name in HEAVY_STAGES)
    code = warm.delegate() if is_heavy else None
    sys.exit(run_here() if code is None else code)


def run_here() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a corpus may hold what the locale cannot show
    try:
        if sys.argv[1:2] == ["stage"]:
            run_stage(*sys.argv[2:])
        else:
            from pipeline.cli import app

            app(prog_name="reprlab")
    except (InputError, OSError) as error:
        print(plain(f"Error: {error}"), file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    return 0


def run_stage(stage: str = "", *arguments: str) -> None:
    """What dvc.yaml calls. A pipeline starts dozens of these, so they skip the command-line framework."""
    if stage not in STAGES:
        raise InputError(f"No stage is called {stage!r}. {suggest(stage, STAGES)}")
    # Importing torch and scikit-learn creates millions of objects and little garbage.
    gc.set_threshold(200_000)
    import_module(STAGES[stage]).run(*arguments)
    gc.freeze()  # nor is there need to walk them all at exit


if __name__ == "__main__":
    main()
