"""`reprlab repro --dry`: what would run, why, and for about how long."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any

from pipeline.execution.cores import threads_for
from pipeline.execution.executor import Executor
from pipeline.execution.scope import Scope, jobs_to_update
from pipeline.planning import checked_plans
from pipeline.workspace.causes import ONLY_SCORED, causes_of_work, described
from pipeline.workspace.scouting import duration
from stages import costs
from stages.workspace import HERE

# Of starting a stage, and of DVC's recording it.
STAGE_SECONDS = 0.5


def dry_run(scope: Scope) -> list[str]:
    """Return sentences on what a run of this `scope` would do. Nothing in the workspace is changed."""
    HERE.require()
    plans = checked_plans()
    scored, reason = jobs_to_update(scope, plans)
    needed = list(scored)
    for job in needed:
        needed += set(plans[f"train/{job}"]["parents"].values()) - set(needed)
    causes = {
        job: cause
        for job, cause in causes_of_work(plans).items()
        if job in (scored if cause == ONLY_SCORED else needed)
    }
    sentences = [*filter(None, [reason]), *described(causes)]
    return [*sentences, _time(causes, scored, plans)] if causes else sentences


def _time(causes: Mapping[str, str], scored: list[str], plans: Mapping[str, Any]) -> str:
    """Return a sentence on the time that these jobs took when they last ran."""
    with closing(Executor()) as executor:
        slots = executor.slots
    ends, work, untimed = dict[str, float](), 0.0, list[str]()
    for job, cause in causes.items():
        plan = plans[f"train/{job}"]
        start = max((ends.get(parent, 0.0) for parent in plan["parents"].values()), default=0.0)
        ends[job] = start
        for stage in ["train"] * (cause != ONLY_SCORED) + ["topics", "evaluate"] * (job in scored):
            if (seconds := costs.last_seconds(stage, job)) is None:
                untimed.append(job)
                break
            work += (seconds + STAGE_SECONDS) * min(threads_for(stage, job) or slots, slots)
            ends[job] += seconds * (stage == "train")
    if len(untimed) == len(causes):
        return "None of them has been timed here yet."
    corpora = {plans[f"train/{job}"]["corpus"] for job in causes}
    alone = [("plan",), *(("tokenize", name) for name in corpora), ("report",), ("publish",)]
    # On a first run, the first advice fits the router.
    routing = max(costs.last_seconds(stage) or 0 for stage in ("advise", "route"))
    total = max(work / slots, *ends.values()) + routing
    total += sum((costs.last_seconds(*stage) or 0) + STAGE_SECONDS for stage in alone)
    more = f", and {', '.join(untimed)}, which never ran here" if untimed else ""
    return f"By their last times, that takes about {duration(total)}, plus the encoding of new text{more}."
