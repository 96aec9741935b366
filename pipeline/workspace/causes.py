"""Which runs the next pipeline will train or score again, and why."""

from collections.abc import Mapping
from typing import Any

from reprlab.files import hash_json, read_json
from stages.workspace import HERE, Job

ONLY_SCORED = "Will be scored again"


def causes_of_work(plans: Mapping[str, Any], *, moves_models: bool = False) -> dict[str, str]:
    """Return, for each job whose model or result was not made from these `plans`, the start of a sentence.

    `moves_models` says that the workspace's graph has no artifacts/trained yet.
    """
    causes: dict[str, str] = {}
    for name in plans["report"]["jobs"]:
        retrained = {job for job, cause in causes.items() if cause != ONLY_SCORED}
        if cause := _cause(Job(name), plans, retrained, moves_models):
            causes[name] = cause
    return causes


def described(causes: Mapping[str, str]) -> list[str]:
    """Return a sentence for each of the `causes`, with its jobs."""
    sentences = [
        f"{cause}: {', '.join(name for name in causes if causes[name] == cause)}."
        for cause in dict.fromkeys(causes.values())
    ]
    return sentences or ["Nothing will retrain."]


def _cause(job: Job, plans: Mapping[str, Any], retrained: set[str], moves_models: bool) -> str:
    plan = plans[f"train/{job.name}"]
    path, reading = HERE.recipe(plan["corpus"]), plans[f"tokenize/{plan['corpus']}"]
    origin = read_json(job.lineage) if job.lineage.exists() and path.exists() else {}
    if not (before := origin.get("plan")):
        return "Not trained yet"
    if before != plan:
        what = "the code that trains them has" if before["code"] != plan["code"] else "their settings have"
        return f"Will retrain, because {what} changed"
    if moves_models:
        return "Will retrain, because training now writes to artifacts/trained"
    recipe = read_json(path)
    files = {key: file["content"] for key, file in reading["files"].items() if "content" in file}
    has_new_files = any(recipe["sources"].get(key) != files[key] for key in set(files) - {"history"})
    if has_new_files or origin["data_hash"] != recipe["data_hash"]:
        return "Will retrain, because their data has changed"
    if recipe["plan"] != hash_json(reading):
        return "Will retrain if their corpus comes out differently when it is tokenised again"
    if retrained.intersection(plan["parents"].values()):
        return "Will retrain if the runs that they build on change"
    summary = read_json(path) if (path := job.results / "details/summary.json").exists() else {}
    wanted = {"model_fingerprint": origin["fingerprint"], "plan": hash_json(plans["evaluate"])}
    return "" if wanted.items() <= summary.items() else ONLY_SCORED
