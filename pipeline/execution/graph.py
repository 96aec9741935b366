"""The stages of dvc.yaml, expanded. This is the only use of DVC's internal interface."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from reprlab.errors import InputError
from stages import paths


@dataclass(frozen=True)
class Stage:
    name: str
    upstream: tuple[str, ...]
    # Whether it, or anything upstream, has changed since it last ran.
    stale: bool


def read_stages() -> list[Stage]:
    """Upstream first, and each evaluation straight after its training.

    Call this once, before any stage starts: DVC's status fails in mid-run.
    """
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

    def visit(name: str) -> Stage:
        if name not in stages:
            before = [visit(other) for other in upstream[name]]
            # `plan` always counts as changed, but it has just run.
            stale = name != "plan" and (name in changed or any(stage.stale for stage in before))
            stages[name] = Stage(name, tuple(upstream[name]), stale)
        return stages[name]

    for name in sorted(upstream, key=lambda name: not name.startswith("evaluate")):
        visit(name)
    return list(stages.values())


def ancestors(name: str, stages: list[Stage]) -> list[str]:
    """Every stage that it builds on, upstream first."""
    wanted = {name}
    for stage in reversed(stages):
        if stage.name in wanted:
            wanted.update(stage.upstream)
    return [stage.name for stage in stages if stage.name in wanted - {name}]


def repair() -> list[str]:
    """DVC rewrites these files in place, so a crash can leave half of one. Its run cache rebuilds them."""
    from dvc.schema import COMPILED_LOCKFILE_SCHEMA
    from ruamel.yaml import YAML, YAMLError
    from voluptuous import Invalid

    readers: dict[str, Callable[[bytes], object]] = {
        "dvc.lock": lambda data: COMPILED_LOCKFILE_SCHEMA(YAML(typ="safe").load(data)),
        ".dvc/tmp/rwlock": json.loads,
    }
    damaged = []
    for name, read in readers.items():
        try:
            read(Path(name).read_bytes())
        except FileNotFoundError:
            continue
        except (YAMLError, Invalid, ValueError):
            Path(name).replace(paths.state(f"{Path(name).name}.damaged"))
            print(f"{name} was damaged, and is being rebuilt. The old one is in .reprlab/.", flush=True)
            damaged.append(name)
    return damaged
