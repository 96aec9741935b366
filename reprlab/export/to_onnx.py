"""A network of word counts as an ONNX graph."""

from typing import Any

from reprlab.models.base import Model
from reprlab.models.capabilities import FineTunable, Portable
from reprlab.nn.portable import OnnxGraph

OPSET, IR_VERSION = 17, 8


def as_graph(model: Model) -> tuple[OnnxGraph, bytes]:
    """Return a model's operators, and their ONNX file. Raise InputError if it has none."""
    graph = OnnxGraph()
    if isinstance(model, FineTunable) and not isinstance(model, Portable):
        vectors = graph.feed_forward(model.encoder())
    else:
        vectors = model.require(Portable).add_to_graph(graph)
    probabilities = {f"probabilities{n}": output for n, (output, *_) in enumerate(graph.predictions.values())}
    return graph, _to_proto(graph, {"vectors": vectors, **probabilities}).SerializeToString()


def _to_proto(graph: OnnxGraph, outputs: dict[str, str]) -> Any:
    from onnx import TensorProto, checker, helper, numpy_helper

    nodes = [
        helper.make_node(kind, inputs, [result], **attributes)
        for kind, inputs, result, attributes in graph.nodes
    ]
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
