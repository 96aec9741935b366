"""The stages of dvc.yaml, expanded. This is the only use of DVC's internal interface."""

from dataclasses import dataclass
from graphlib import TopologicalSorter

from reprlab.errors import InputError


@dataclass(frozen=True)
class Stage:
    name: str
    upstream: tuple[str, ...]
    # Whether it, or anything upstream, has changed since it last ran.
    stale: bool


def read_stages() -> list[Stage]:
    """Upstream first. Call this once, before any stage starts: DVC's status fails in mid-run."""
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with Repo() as repo:
            graph, changed = repo.index.graph, repo.status()
            upstream = {
                node.addressing: [before.addressing for before in graph.successors(node)] for node in graph
            }
    except DvcException as error:
        raise InputError(f"DVC cannot read this workspace: {error}") from None
    stages: dict[str, Stage] = {}
    for name in TopologicalSorter(upstream).static_order():
        # `plan` always counts as changed, but it has just run.
        stale = name != "plan" and (name in changed or any(stages[before].stale for before in upstream[name]))
        stages[name] = Stage(name, tuple(upstream[name]), stale)
    return list(stages.values())
