"""A probe without the model under it, in one file. That is how a run's results hold its classifier."""

import json
from collections.abc import Sequence
from pathlib import Path

from safetensors import safe_open
from safetensors.numpy import load_file, save

from reprlab.errors import InputError
from reprlab.models.base import Model
from reprlab.routing.probe import ProbeModel, ProbeOptions

FORMAT_VERSION = 1


def unfitted_probe(parent: Model, strengths: Sequence[float]) -> ProbeModel:
    """Return a probe on `parent` that will choose among these `strengths`."""
    probe = ProbeModel("probe", ProbeOptions(strengths=list(strengths)), parent.schema)
    probe.parts["parent"] = parent
    return probe


def save_head(probe: ProbeModel, path: Path) -> None:
    header = {"format_version": FORMAT_VERSION, "metadata": probe.metadata}
    path.write_bytes(save(probe.arrays, {"head": json.dumps(header, sort_keys=True)}))


def load_head(parent: Model, path: Path) -> ProbeModel:
    """Return the probe on `parent` that `save_head` wrote to `path`."""
    with safe_open(path, "numpy") as file:
        header = json.loads(file.metadata()["head"])
    if header["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path} was written by a later release. Upgrade reprlab.")
    probe = unfitted_probe(parent, header["metadata"]["strengths"])
    probe.metadata, probe.arrays = header["metadata"], load_file(path)
    return probe
