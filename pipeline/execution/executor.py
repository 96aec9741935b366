"""Runs stages and sweep trials on this machine, and shares its cores among them."""

import tempfile
from pathlib import Path
from typing import Any

from pipeline.environment import tool
from pipeline.execution.cores import number_in, threads_for
from pipeline.execution.display import Log
from pipeline.execution.graph import Graph, Stage
from pipeline.guard import Commands
from reprlab.files import read_json, write_json
from stages import costs
from stages.workspace import HERE

# Each takes up to a gigabyte of memory.
MAX_SIDE_BY_SIDE = 4


class Executor:
    """Runs stages on this machine.

    It has `slots` for stages that run side by side: as many as `jobs`, or by default as the cores hold.
    """

    def __init__(self, jobs: int | None = None, display: Log | None = None) -> None:
        self.display, self.urgent = display or Log(), set[str]()
        fitting = min(MAX_SIDE_BY_SIDE, costs.cores() // (number_in("OMP_NUM_THREADS") or 1))
        self.asked = jobs or number_in("REPRLAB_JOBS")
        self.slots = self.asked or max(1, fitting)
        environment = {"REPRLAB_THREADS": str(max(1, costs.cores() // jobs))} if jobs else {}
        self.commands = Commands(None, **environment)

    def expect(self, stages: list[Stage]) -> None:
        """Note which `stages` are to be brought up to date."""
        self.display.expect(len(stages))
        self.urgent = {stage.name for stage in stages if stage.is_urgent}

    def size(self, stage: Stage) -> int:
        """Return how many slots a stage takes: one for each of its threads, unless the user sets those."""
        if self.asked or number_in("OMP_NUM_THREADS"):
            return 1
        return min(threads_for(*stage.work) or self.slots, self.slots)

    def update(self, graph: Graph, stage: Stage) -> str:
        """Bring a stage up to date, and return what it printed. Raise Failed if its command does."""
        printed = ""
        try:
            if stage.is_dvc_stage and not graph.must_run(stage.name):
                return ""
            self.display.start(stage.name)
            return (printed := self.run(graph, stage)) or "Done."
        finally:
            self.urgent.discard(stage.name)
            self.display.end(stage.name, printed)

    def run(self, graph: Graph, stage: Stage) -> str:
        """Run a stage's commands as DVC would, record its outputs, and return what it printed."""
        environment = {"DVC_ROOT": str(HERE.home), "DVC_STAGE": stage.name}
        environment |= {"REPRLAB_YIELD": "1"} if self.urgent and not stage.is_urgent else {}
        printed = [self.commands.run(command, stage.folder, **environment) for command in stage.commands]
        if stage.is_dvc_stage:
            graph.record(stage.name)
        return "\n".join(printed)

    def trial(self, graph: Graph, request: dict[str, Any], ancestors: list[str]) -> dict[str, Any]:
        """Run one trial of a sweep, whose inputs are the outputs of the stages `ancestors`."""
        return run_trial(self.commands, request)

    def close(self) -> None:
        """End the commands that are under way, and close the display."""
        self.commands.close()
        self.display.close()


def run_trial(commands: Commands, request: dict[str, Any]) -> dict[str, Any]:
    """Run a sweep's trial in a process of its own, and return its result."""
    with tempfile.TemporaryDirectory() as folder:
        request_file, result_file = Path(folder, "request.json"), Path(folder, "result.json")
        write_json(request_file, request)
        commands.run(tool("pipeline.main", "stage", "trial", str(request_file), str(result_file)))
        return read_json(result_file)
