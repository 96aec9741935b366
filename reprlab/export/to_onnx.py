"""Write a model as ONNX, with its tokeniser and a small runner, so that it runs without torch or reprlab."""

import shutil
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from reprlab.data import words
from reprlab.errors import InputError
from reprlab.export import exported
from reprlab.files import replacing_folder, write_json, write_text
from reprlab.models.base import Model
from reprlab.models.capabilities import Portable
from reprlab.nn.portable import Graph

OPSET, IR_VERSION = 17, 8
TOLERANCE = 1e-4
EXPORTED_NAMES = ("export.json", "model.onnx", "model.py", "requirements.txt", "tokenizer.json", "words.py")


def export_onnx(model: Model, path: str | Path) -> None:
    """Write `model` to the folder `path`, once its vectors have been checked.

    Raise InputError if it cannot be.
    """
    import onnx
    from onnx.reference import ReferenceEvaluator

    graph, reader = Graph(), list(model.family())[-1]
    if model.require(Portable).schema.kind != "text":
        raise InputError("Only models of text can be exported.")
    vectors = model.require(Portable).add_to_graph(graph)
    if not graph.pieces and reader.schema.tokenizer not in words.BUILT_IN:
        raise InputError(
            f"The tokeniser {reader.schema.tokenizer} is your own code, which an export cannot carry."
        )
    outputs = {"vectors": vectors} | {
        f"probabilities{n}": p[0] for n, p in enumerate(graph.predictions.values())
    }
    proto = _to_proto(graph, outputs)
    with replacing_folder(Path(path), EXPORTED_NAMES) as folder:
        onnx.save(proto, folder / "model.onnx")
        settings = _write_tokeniser(reader, graph, folder)
        labels = {
            column: {"output": f"probabilities{place}", "classes": classes, "several": several}
            for place, (column, (_, classes, several)) in enumerate(graph.predictions.items())
        }
        header = {"format_version": exported.FORMAT_VERSION, "model": model.name, "labels": labels}
        write_json(folder / "export.json", header | settings)
        shutil.copyfile(exported.__file__, folder / "model.py")
        texts = ["", " ".join(model.vocabulary[:40] + model.vocabulary[:3] * 4)]
        found = exported.Model(folder, ReferenceEvaluator(proto)).encode(texts)
        if not np.allclose(found, model.encode(texts), rtol=TOLERANCE, atol=TOLERANCE):
            raise InputError(f"{model.name} cannot be exported: as ONNX it would give other vectors.")


def _write_tokeniser(model: Model, graph: Graph, folder: Path) -> dict[str, Any]:
    # The export is checked with this release of tokenizers, and its next has another interface.
    splitter = f"tokenizers=={version('tokenizers')}" if graph.pieces else "regex"
    write_text(folder / "requirements.txt", f"numpy\nonnxruntime\n{splitter}\n")
    if graph.pieces:
        write_text(folder / "tokenizer.json", graph.pieces[0])
        return {
            "tokenizer": "pieces",
            "counts": "raw",
            "vocabulary": np.flatnonzero(graph.pieces[1] >= 0).tolist(),
        }
    shutil.copyfile(words.__file__, folder / "words.py")
    counts = "raw" if model.ordered else model.schema.counts
    return {"tokenizer": model.schema.tokenizer, "counts": counts, "vocabulary": model.vocabulary}


def _to_proto(graph: Graph, outputs: dict[str, str]) -> Any:
    from onnx import TensorProto, checker, helper, numpy_helper

    nodes = [helper.make_node(kind, inputs, [result], **more) for kind, inputs, result, more in graph.nodes]
    nodes += [helper.make_node("Identity", [source], [name]) for name, source in outputs.items()]
    kinds = {"ids": TensorProto.INT64, "counts": TensorProto.FLOAT}
    body = helper.make_graph(
        nodes,
        "reprlab",
        [helper.make_tensor_value_info(name, kind, ["texts", "words"]) for name, kind in kinds.items()],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["texts", None]) for name in outputs],
        [numpy_helper.from_array(array, name) for name, array in graph.constants.items()],
    )
    proto = helper.make_model(body, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)
    checker.check_model(proto)
    return proto
