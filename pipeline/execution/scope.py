"""How much of the field a run brings up to date: all of it, or the runs in use."""

from collections.abc import Mapping
from datetime import date
from typing import Any, Literal

from pipeline import field, ready
from pipeline.execution.graph import Graph
from stages.workspace import HERE

# A `nightly` run is `advised`, unless the whole field is due.
Scope = Literal["whole", "advised", "nightly"]
DAYS_BETWEEN_FIELDS = 7
# With this share of the rows new, gone or relabelled, another run may well have become the best.
MUCH_CHANGED = 0.2


def jobs_to_update(scope: Scope, plans: Mapping[str, Any]) -> tuple[list[str], str]:
    """Return the jobs that a run of this `scope` scores, and a sentence on why, unless that was asked for.

    For `nightly`, the corpora must be up to date.
    """
    every, in_use = plans["report"]["jobs"], field.jobs_in_use(plans)
    if scope == "whole":
        return every, ""
    if in_use is None:
        return every, "The whole field runs, to find which runs to advise."
    if scope == "nightly" and (reason := _why_due(plans, in_use)):
        return every, f"The whole field runs, because {reason}."
    return in_use, f"Only the runs in use are brought up to date: {', '.join(in_use)}."


def stages_for(graph: Graph, jobs: list[str]) -> set[str]:
    """Return the stages that score these `jobs`, those that they build on, and all that belong to no job."""
    of_jobs = {
        name: stage.work
        for name, stage in graph.stages.items()
        if stage.work[0] in ("cooccur", "train", "topics", "evaluate")
    }
    wanted = [name for name, (kind, job) in of_jobs.items() if kind == "evaluate" and job in jobs]
    ancestors = (before for name in wanted for before in graph.ancestors(name))
    return {*wanted, *ancestors, *(set(graph.stages) - set(of_jobs))}


def _why_due(plans: Mapping[str, Any], in_use: list[str]) -> str:
    """Return why the whole field should run tonight, or nothing."""
    from pipeline.report.news import row_changes
    from reprlab.data.corpus import Corpus

    last, listed = field.read(), ready.index()
    assert last
    if (days := (date.today() - date.fromisoformat(last["day"])).days) >= DAYS_BETWEEN_FIELDS:
        return f"it last ran {days} days ago"
    if last["settings"] != field.settings_hash(plans):
        return "params.yaml or the code has changed"
    # The other runs still have the rows on which the field was compared.
    others = (ready.kept(job, listed)[1] for job in listed["runs"] if job not in in_use)
    for name, folder in {setting.corpus_name: setting.corpus for setting in others}.items():
        then, now = Corpus.load(folder), Corpus.load(HERE.corpora / name)
        added, removed, relabelled = row_changes(then, now)
        rows = sum(map(len, then.splits.values()))
        if (share := (max(added, removed) + relabelled) / rows) >= MUCH_CHANGED:
            return f"{share:.0%} of the rows of {name} have changed since {last['day']}"
    return ""
