"""Train one run."""

from typing import Any

from reprlab.data.corpus import Corpus
from reprlab.files import hash_path, read_json, write_json
from reprlab.fitting import fit_in_context
from reprlab.loading import load
from reprlab.models.base import Context
from stages import lineage, paths
from stages.paths import Job
from stages.planned import check_unchanged, read_plan


def run(name: str) -> None:
    job, plan = Job(name), read_plan("train", name)
    folder = paths.CORPORA / plan["corpus"]
    parents = {key: Job(parent) for key, parent in plan["parents"].items()}
    origin = lineage.describe(
        name, plan, hash_path(folder), {k: read_json(p.lineage) for k, p in parents.items()}
    )
    inputs: dict[str, Any] = {key: load(parent.model, trust_code=True) for key, parent in parents.items()}
    if plan["cooccurrence"]:
        from scipy.sparse import load_npz

        inputs["cooccurrence"] = load_npz(paths.COOCCURRENCE / f"{name}.npz")
    model = fit_in_context(
        plan["model"], Corpus.load(folder), plan["options"], Context(plan["seed"], **inputs)
    )
    check_unchanged(plan["files"])
    model.save(job.model)
    write_json(job.lineage, {**origin, "model_hash": hash_path(job.model)})
