"""The command line, the Prefect flow, MLflow publishing and the report."""

from reprlab.moved import alias_modules

# Where the modules of the first release went.
_ROOMS = {
    "execution": ("cluster", "executors", "flow", "graph", "schedule", "warm"),
    "tracking": ("live", "logging_runs", "promotion", "provenance", "publish", "pyfunc", "run_files"),
    "tuning": ("sweep",),
    "workspace": ("replay", "starter"),
}
_COMMANDS = ("catalogue", "corpora", "judging", "models", "options", "running")
alias_modules(
    {f"pipeline.{name}": f"pipeline.{room}.{name}" for room, names in _ROOMS.items() for name in names}
    | {f"pipeline.commands.{name}": f"pipeline.cli.{name}" for name in _COMMANDS}
    | {"pipeline.commands": "pipeline.cli", "pipeline.commands.output": "pipeline.printing"}
    | {"pipeline.figures": "pipeline.tracking.charts"}
)
