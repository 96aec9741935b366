"""What a model was made from. Its fingerprint is the hash of all of that."""

from typing import Any

from reprlab.files import hash_json

FORMAT_VERSION = 1


def describe(
    run: str, plan: dict[str, Any], data_hash: str, parents: dict[str, dict[str, Any]]
) -> dict[str, Any]:
    """`parents` holds the lineage behind each of `prior` and `init_from`."""
    fingerprints = {key: parent["fingerprint"] for key, parent in parents.items()}
    origin = {"run": run, "plan": plan, "data_hash": data_hash, "parent_fingerprints": fingerprints}
    return {"format_version": FORMAT_VERSION, "fingerprint": hash_json(origin), **origin}
