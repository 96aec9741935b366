"""A router as one safetensors file. docs/formats.md describes it."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save
from scipy.sparse import csr_array, issparse

from reprlab.errors import InputError
from reprlab.metrics import promise
from reprlab.metrics.familiarity import Familiarity
from reprlab.routing.linear import LinearClassifier
from reprlab.routing.router import Calibration, ColumnRouter, OutOfFold, Router
from reprlab.routing.tasks import LabelTask

FORMAT_VERSION = 1
# Its name in a saved model's folder.
ROUTER_FILE = "router.safetensors"
_SPARSE_PARTS = ("data", "indices", "indptr")


def save_router(router: Router, path: Path) -> None:
    """Write a `router` to `path`. Equal routers give equal bytes."""
    arrays: dict[str, np.ndarray] = {}
    facts: dict[str, Any] = {"tasks": [], "strengths": [], "converged": []}
    for place, column in enumerate(router.columns):
        arrays |= _matrix_arrays(f"weight{place}", column.classifier.weight)
        arrays[f"bias{place}"] = column.classifier.bias
        calibration = {
            "temperature": column.calibration.temperature,
            "tally": column.calibration.tally.tolist(),
        }
        more = {"least_familiar": column.least_familiar, "labelled_rows": column.labelled_rows}
        facts["tasks"].append(asdict(column.task) | calibration | more)
        facts["strengths"].append(column.strength)
        facts["converged"].append(bool(column.classifier.converged))
    if familiarity := router.familiarity:
        if issparse(clusters := familiarity.clusters):
            arrays |= _matrix_arrays("familiar", clusters)
        else:
            arrays |= {"familiar.clusters": clusters, "familiar.centre": np.asarray(familiarity.centre)}
    if tested := router.out_of_fold:
        arrays |= {"tested.rows": tested.rows, "tested.sureness": tested.confidence}
        arrays |= {"tested.classes": tested.chosen.indices, "tested.starts": tested.chosen.indptr}
    header = json.dumps({"format_version": FORMAT_VERSION, "metadata": facts}, sort_keys=True)
    path.write_bytes(save({name: np.ascontiguousarray(a) for name, a in arrays.items()}, {"head": header}))


def load_router(path: Path) -> Router:
    """Return the router that `save_router` wrote to `path`."""
    with safe_open(path, "numpy") as file:
        header = json.loads(file.metadata()["head"])
    if header["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path} was written by a later release. Upgrade reprlab.")
    return stored_router(header["metadata"], load_file(path))


def stored_router(facts: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Router:
    """Return the router in a file's `facts` and `arrays`. Before format 3, a model had them as its own."""
    columns = []
    for place, stored in enumerate(facts["tasks"]):
        task = LabelTask(stored["column"], stored["classes"], stored["several"])
        weight = _matrix(arrays, f"weight{place}", len(task.classes))
        converged = facts["converged"][place] if "converged" in facts else True
        tally = promise.tally_of_curve(stored["curve"]) if "curve" in stored else stored.get("tally", [])
        column = ColumnRouter(
            task,
            LinearClassifier(weight, arrays[f"bias{place}"], task.several, converged),
            Calibration(stored.get("temperature", 1.0), np.reshape(tally, (-1, 4))),
            stored.get("least_familiar", 0.0),
            facts["strengths"][place] if "strengths" in facts else None,
            stored.get("labelled_rows"),
        )
        columns.append(column)
    familiarity = out_of_fold = None
    if "familiar.clusters" in arrays:
        familiarity = Familiarity(arrays["familiar.clusters"], arrays["familiar.centre"])
    elif "familiar.data" in arrays:
        familiarity = Familiarity(_matrix(arrays, "familiar", columns[0].classifier.weight.shape[0]))
    if "tested.rows" in arrays:
        rows, classes = arrays["tested.rows"], arrays["tested.classes"]
        parts = np.ones(len(classes), bool), classes, arrays["tested.starts"]
        chosen = csr_array(parts, (len(rows), len(columns[0].task.classes)))
        out_of_fold = OutOfFold(rows, arrays["tested.sureness"], chosen)
    return Router(columns, familiarity, out_of_fold)


def _matrix_arrays(name: str, matrix: Any) -> dict[str, np.ndarray]:
    if issparse(matrix):
        return {f"{name}.{part}": getattr(matrix, part) for part in _SPARSE_PARTS}
    return {name: matrix}


def _matrix(arrays: Mapping[str, np.ndarray], name: str, width: int) -> np.ndarray | csr_array:
    if name in arrays:
        return arrays[name]
    data, indices, starts = (arrays[f"{name}.{part}"] for part in _SPARSE_PARTS)
    return csr_array((data, indices, starts), (len(starts) - 1, width))
