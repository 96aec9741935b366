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
from reprlab.models.derived.base import under
from reprlab.routing.linear import LinearClassifier
from reprlab.routing.promising import Evidence
from reprlab.routing.router import ColumnRouter, OutOfFold, Router, ViewFit
from reprlab.routing.tasks import LabelTask

FORMAT_VERSION = 1
# Its name in a saved model's folder.
ROUTER_FILE = "router.safetensors"
_SPARSE_PARTS = ("data", "indices", "indptr")
_NUMBERS, _SOURCES = ("temperature", "least_familiar", "labelled_rows"), ("corpus", "checks")


def save_router(router: Router, path: Path) -> None:
    """Write a `router` to `path`. Equal routers give equal bytes."""
    arrays: dict[str, np.ndarray] = {}
    facts: dict[str, Any] = {"tasks": [], "converged": [], "familiar": []}
    for place, column in enumerate(router.columns):
        arrays |= _matrix_arrays(f"weight{place}", column.classifier.weight)
        arrays[f"bias{place}"] = column.classifier.bias
        arrays |= {} if column.cutoffs is None else {f"cutoffs{place}": column.cutoffs}
        stored = asdict(column.task) | {name: getattr(column, name) for name in _NUMBERS}
        for source in _SOURCES:
            evidence = asdict(getattr(column, source))
            stored[f"{source}_rows"] = evidence.pop("rows")
            arrays |= {f"{source}{place}.{name}": array for name, array in evidence.items()}
        facts["tasks"].append(stored | {"views": list(map(asdict, column.views))})
        facts["converged"].append(bool(column.classifier.converged))
    for place, view in enumerate(router.familiarities):
        facts["familiar"].append({"start": view.start, "width": view.clusters.shape[1], "share": view.share})
        name = f"familiar{place or ''}"
        if issparse(view.clusters):
            arrays |= _matrix_arrays(name, view.clusters)
        else:
            arrays |= {f"{name}.clusters": view.clusters, f"{name}.centre": np.asarray(view.centre)}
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
        views = [ViewFit(**view) for view in stored.get("views", [])]
        if "strengths" in facts and (strength := facts["strengths"][place]):
            views = [ViewFit("", strength)]
        parts: Any = {name: stored[name] for name in _NUMBERS if name in stored}
        parts |= {source: _evidence(stored, arrays, source, place) for source in _SOURCES}
        classifier = LinearClassifier(weight, arrays[f"bias{place}"], task.several, converged)
        columns.append(
            ColumnRouter(task, classifier, tuple(views), cutoffs=arrays.get(f"cutoffs{place}"), **parts)
        )
    familiarities, out_of_fold = [], None
    whole = {"start": 0, "width": columns[0].classifier.weight.shape[0], "share": 1.0}
    for place, view in enumerate(facts.get("familiar", [whole])):
        name, span = f"familiar{place or ''}", (view["start"], view["share"])
        if f"{name}.clusters" in arrays:
            familiarities.append(Familiarity(arrays[f"{name}.clusters"], arrays[f"{name}.centre"], *span))
        elif f"{name}.data" in arrays:
            familiarities.append(Familiarity(_matrix(arrays, name, view["width"]), None, *span))
    if "tested.rows" in arrays:
        rows, classes = arrays["tested.rows"], arrays["tested.classes"]
        parts = np.ones(len(classes), bool), classes, arrays["tested.starts"]
        chosen = csr_array(parts, (len(rows), len(columns[0].task.classes)))
        out_of_fold = OutOfFold(rows, arrays["tested.sureness"], chosen)
    return Router(columns, familiarities, out_of_fold)


def _evidence(
    stored: Mapping[str, Any], arrays: Mapping[str, np.ndarray], source: str, place: int
) -> Evidence:
    """Return a column's evidence from one `source`. A model of format 1 or 2 has only the corpus's tally."""
    if f"{source}_rows" in stored:
        return Evidence(rows=stored[f"{source}_rows"], **under(f"{source}{place}", arrays))
    if source == "checks":
        return Evidence()
    tally = (
        promise.tally_of_curve(stored["curve"])
        if "curve" in stored
        else np.reshape(stored.get("tally", []), (-1, 4))
    )
    return Evidence(tally, int(tally[:, promise.ANSWERED].max(initial=0)))


def _matrix_arrays(name: str, matrix: Any) -> dict[str, np.ndarray]:
    if issparse(matrix):
        return {f"{name}.{part}": getattr(matrix, part) for part in _SPARSE_PARTS}
    return {name: matrix}


def _matrix(arrays: Mapping[str, np.ndarray], name: str, width: int) -> np.ndarray | csr_array:
    if name in arrays:
        return arrays[name]
    data, indices, starts = (arrays[f"{name}.{part}"] for part in _SPARSE_PARTS)
    return csr_array((data, indices, starts), (len(starts) - 1, width))
