"""Write a model to a folder that runs without torch, and without installing reprlab."""

import shutil
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from reprlab import user_code
from reprlab.data import words
from reprlab.errors import InputError
from reprlab.export import runner
from reprlab.export.requirements import REQUIREMENTS
from reprlab.export.to_onnx import as_graph
from reprlab.files import read_json, replacing_folder, write_json, write_text
from reprlab.models.base import NOT_CARRIED, Model
from reprlab.models.baselines.sentence_encoder import LIBRARIES, SentenceEncoder
from reprlab.models.capabilities import Portable, Searches
from reprlab.models.graph_model import GRAPH_FILE
from reprlab.models.saved import load_model
from reprlab.nn.onnx_encoder import declared_pooling
from reprlab.routing.probe import RoutingModel

FORMAT_VERSION = 3
TOLERANCE = 1e-4
EXPORTED_NAMES = (
    "export.json", "model.onnx", "model.py", "requirements.txt", "tokenizer.json", "words.py", "saved",
    "library",
)  # fmt: skip


def export_model(model: Any, path: str | Path) -> None:
    """Write `model` to the folder `path`, once its vectors have been checked, or raise InputError."""
    if model.require(Searches).schema.kind != "text":
        raise InputError("Only models of text can be exported.")
    for part in model.family():
        if user_code.is_reference(part.name) or part.schema.tokenizer not in words.BUILT_IN:
            raise InputError(f"{part.name} needs your own code, which an export cannot carry.")
    model = model.as_probe() if hasattr(model, "as_probe") else model
    with replacing_folder(Path(path), EXPORTED_NAMES) as folder:
        model.save(folder / "saved")
        needed = sorted({*REQUIREMENTS, "onnxruntime", *_without_torch(model, folder / "saved")})
        # The versions are those that it is checked with.
        write_text(folder / "requirements.txt", "".join(f"{name}=={version(name)}\n" for name in needed))
        write_json(
            folder / "export.json",
            {"format_version": FORMAT_VERSION, "model": model.name} | _bare_graph(model, folder),
        )
        shutil.copyfile(runner.__file__, folder / "model.py")
        shutil.copytree(
            Path(words.__file__).parents[1],
            folder / "library/reprlab",
            ignore=shutil.ignore_patterns("__pycache__"),
        )
        texts = ["", " ".join(model.vocabulary[:40] + model.vocabulary[:3] * 4)]
        copy = load_model(folder / "saved")
        if model.encodes != "nothing" and not np.allclose(
            copy.encode(texts), model.encode(texts), TOLERANCE, TOLERANCE
        ):
            raise InputError(f"{model.name} cannot be exported: without torch it would give other vectors.")


def _without_torch(model: Model, saved: Path) -> set[str]:
    """Make the `saved` copy of a model run without torch or the hub. Return the libraries that it needs."""
    header, needed = read_json(saved / "model.json"), set(model.metadata.get("requirements", []))
    if isinstance(model, SentenceEncoder):
        if not declared_pooling(model.folder):
            raise InputError(f"{model.source} cannot be exported, since only torch runs it.")
        ignored = shutil.ignore_patterns(*NOT_CARRIED)
        shutil.copytree(model.folder, saved / "folders/encoder", ignore=ignored, dirs_exist_ok=True)
        header["facts"]["runtime"], needed = model.runtime.replace("torch", "onnx"), set(LIBRARIES["onnx"])
    elif hasattr(model, "state_dict"):
        (saved / GRAPH_FILE).write_bytes(as_graph(model)[1])
        header["facts"]["ordered"] = model.ordered
    elif model.parts:
        needed = set().union(
            *(_without_torch(part, saved / "parts" / name) for name, part in model.parts.items())
        )
    # Checking a view's options would import its class.
    options = header["options"]
    if options.get("view"):
        options["view"] = _as_trained(options["view"])
    write_json(saved / "model.json", header)
    return needed


def _as_trained(view: dict[str, Any]) -> dict[str, Any]:
    return {"model": view["model"], "trained": True}


def _bare_graph(model: Model, folder: Path) -> dict[str, Any]:
    """If the whole model is one graph, write that for other languages, and return what they need to know."""
    reader = list(model.family())[-1]
    with suppress(InputError):
        graph, content = as_graph(model.require(Portable))
        (folder / "model.onnx").write_bytes(content)
        labels = {
            column: {"output": f"probabilities{place}", "classes": classes, "several": several}
            for place, (column, (_, classes, several)) in enumerate(graph.predictions.items())
        }
        for column in model.router.columns if isinstance(model, RoutingModel) and labels else ():
            labels[column.task.column] |= (
                {} if column.cutoffs is None else {"cutoffs": column.cutoffs.tolist()}
            )
        if graph.pieces:
            write_text(folder / "tokenizer.json", graph.pieces[0])
            vocabulary = np.flatnonzero(graph.pieces[1] >= 0).tolist()
            return {"labels": labels, "tokenizer": "pieces", "counts": "raw", "vocabulary": vocabulary}
        counts = "raw" if reader.ordered else reader.schema.counts
        return {
            "labels": labels,
            "tokenizer": reader.schema.tokenizer,
            "counts": counts,
            "vocabulary": reader.vocabulary,
        }
    return {}
