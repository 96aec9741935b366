"""A model's encoder as a list of ONNX operators. This builds it, and needs no ONNX itself."""

from typing import Any

import numpy as np

_ACTIVATIONS = {"sigmoid": "Sigmoid", "tanh": "Tanh", "relu": "Relu", "linear": "Identity"}


class OnnxGraph:
    """A list of ONNX operators and their constants.

    Its inputs are `ids` and `counts`: each text's distinct words and their counts, padded with zeros.
    """

    def __init__(self) -> None:
        # Each is an operator, its inputs, its output and its attributes.
        self.nodes: list[tuple[str, list[str], str, dict[str, Any]]] = []
        self.constants: dict[str, np.ndarray] = {}
        # For each label column: the name of its probabilities, its classes, and whether a row may
        # have several.
        self.predictions: dict[str, tuple[str, list[str], bool]] = {}
        # A `tokenizers` file and the table row of each of its ids, for a model that reads word pieces.
        self.pieces: tuple[str, np.ndarray] | None = None

    def apply(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add an `operator`, and return the name of its result. An input is such a name, or an array."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append((operator, names, result := f"node{len(self.nodes)}", attributes))
        return result

    def _constant(self, value: Any) -> str:
        array = np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)
        self.constants[name := f"constant{len(self.constants)}"] = array.astype(
            np.float32 if array.dtype.kind == "f" else np.int64
        )
        return name

    def bag(self, table: Any, scaling: str = "none") -> str:
        """Return the sum of each text's rows of `table`, with its counts under this `scaling`."""
        counts = {
            "none": lambda: "counts",
            "binary": lambda: self.apply("Sign", "counts"),
            "log": lambda: self.apply("Log", self.apply("Add", "counts", 1.0)),
            "unit_length": lambda: self.unit_length("counts"),
        }[scaling]()
        sums = self.apply("MatMul", self.apply("Unsqueeze", counts, [1]), self.apply("Gather", table, "ids"))
        return self.apply("Squeeze", sums, [1])

    def linear(self, rows: str, weight: Any, bias: Any) -> str:
        """Return `rows @ weight + bias`."""
        return self.apply("Add", self.apply("MatMul", rows, weight), bias)

    def activate(self, rows: str, activation: str) -> str:
        """Return `rows` after the `activation` of that name."""
        if activation != "gelu":
            return self.apply(_ACTIVATIONS[activation], rows)
        gate = self.apply("Add", self.apply("Erf", self.apply("Mul", rows, 0.5**0.5)), 1.0)
        return self.apply("Mul", rows, self.apply("Mul", gate, 0.5))

    def unit_length(self, rows: str) -> str:
        """Return `rows` at length 1. A row of zeros stays so."""
        return self.apply("Div", rows, self.apply("Max", self.apply("ReduceL2", rows, axes=[1]), 1e-30))

    def feed_forward(self, encoder: Any) -> str:
        """Return the output of a `reprlab.nn.encoder.Encoder` for the word counts."""
        (first, *others), blueprint = encoder.layers, encoder.blueprint
        rows = self.bag(first.weight.T, blueprint["scaling"])
        if power := blueprint.get("length_power"):
            lengths = self.apply("Max", self.apply("ReduceSum", "counts", [1]), 1.0)
            rows = self.apply("Mul", rows, self.apply("Pow", lengths, -power))
        rows = self.activate(self.apply("Add", rows, first.bias), blueprint["activation"])
        for layer in others:
            rows = self.activate(self.linear(rows, layer.weight.T, layer.bias), blueprint["activation"])
        return rows
