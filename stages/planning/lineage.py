"""What a model was made from. Its fingerprint is the hash of all of that."""

from reprlab.files import hash_json
from stages.planning.records import Lineage, TrainingPlan

FORMAT_VERSION = 1


def describe(run: str, plan: TrainingPlan, data_hash: str, parents: dict[str, Lineage]) -> Lineage:
    """Return the lineage of a training, before or after it has run.

    Args:
        run: The job's name.
        plan: Its plan.
        data_hash: The hash of its packed corpus.
        parents: The lineage behind each of `prior` and `init_from`.
    """
    fingerprints = {key: parent["fingerprint"] for key, parent in parents.items()}
    origin = Lineage(
        format_version=FORMAT_VERSION, fingerprint="", run=run, plan=plan, data_hash=data_hash,
        parent_fingerprints=fingerprints,
    )  # fmt: skip
    origin["fingerprint"] = hash_json(
        {k: v for k, v in origin.items() if k not in ("format_version", "fingerprint")}
    )
    return origin
