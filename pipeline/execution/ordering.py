"""Which stages go first: those of the likeliest winners, with advice as soon as they are done."""

from dataclasses import replace

from pipeline import ready
from pipeline.environment import tool
from pipeline.execution.graph import Graph, Stage
from reprlab.files import read_json
from stages.workspace import HERE


def in_order(graph: Graph, names: set[str]) -> list[Stage]:
    """Return these stages, longest chain first, so that no core is idle at the end."""
    lengths = dict.fromkeys(graph.stages, 0)
    for stage in reversed(graph.stages.values()):
        for name in stage.upstream:
            lengths[name] = max(lengths[name], lengths[stage.name] + 1)
    return sorted(
        (stage for stage in graph.stages.values() if stage.name in names), key=lambda s: -lengths[s.name]
    )


def winners_first(graph: Graph, names: set[str]) -> list[Stage]:
    """Like `in_order`, tier by tier. Until a pipeline has finished here, advice follows each tier."""
    tiers, rest, ordered = read_json(HERE.plan("report")).get("tiers", {}), set(names), list[Stage]()
    scored = {
        name: name.partition("@")[2] for name in names if name.startswith("evaluate") and "_seed@" not in name
    }
    advice: tuple[str, ...] = ()
    for tier in sorted({tiers.get(run) for run in scored.values()} - {None}):
        evaluations = [name for name, run in scored.items() if tiers.get(run) == tier]
        in_tier = rest.intersection(
            [*evaluations, *(name for evaluation in evaluations for name in graph.ancestors(evaluation))]
        )
        ordered += [replace(stage, is_urgent=not ordered) for stage in in_order(graph, in_tier)]
        rest -= in_tier
        if rest.intersection(scored) and not ready.index()["is_finished"]:
            command = tool("pipeline.main", "stage", "advise")
            upstream = (*evaluations, *advice)
            ordered.append(
                Stage(
                    f"advise@{tier}",
                    upstream,
                    (command,),
                    HERE.home,
                    is_urgent=not advice,
                    is_dvc_stage=False,
                )
            )
            advice = (ordered[-1].name,)
    later = (
        replace(stage, upstream=stage.upstream + advice) if stage.name == "report" else stage
        for stage in in_order(graph, rest)
    )
    return [*ordered, *later]
