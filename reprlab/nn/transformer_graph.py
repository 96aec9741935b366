"""BERT (Devlin et al. 2019) and ModernBERT (Warner et al. 2024) as ONNX graphs, built from their weights.

Building the graph here needs no torch, and lets int8 take its scales from each token alone. The usual
dynamic quantisation takes them from the whole batch, which makes a text's vector depend on its neighbours.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from reprlab.errors import InputError
from reprlab.nn.portable import OnnxGraph

# Each kind of network that can be built, with the settings that it must have if it states them.
SUPPORTED: dict[str, dict[str, tuple[Any, ...]]] = {
    "bert": {"hidden_act": ("gelu",), "position_embedding_type": ("absolute",), "is_decoder": (False,)},
    "modernbert": {
        "hidden_activation": ("gelu", "silu"),
        **dict.fromkeys(("attention_bias", "mlp_bias", "norm_bias"), (False,)),
    },
}
RUNTIME = "com.microsoft"
# Weights get seven bits, since without VNNI a processor's sum of two 8-bit products can overflow.
WEIGHT_LEVELS, TOKEN_LEVELS = 63, 127
# Part of the key of every cached graph and vector. Raise it when a change here moves a vector.
GRAPH_VERSION = 1


def can_build(config: Mapping[str, Any]) -> bool:
    """Return whether `build` knows the network that a transformers `config` describes."""
    wanted = SUPPORTED.get(config.get("model_type", ""))
    rotations = (config.get("rope_parameters") or {}).values()
    if any(rope.get("rope_type", "default") != "default" for rope in rotations if isinstance(rope, dict)):
        return False
    return wanted is not None and all(config.get(key, known[0]) in known for key, known in wanted.items())


def build(folder: Path, config: Mapping[str, Any], positions: int, int8: bool) -> bytes:
    """Return the ONNX model of the network in `folder`.

    It takes `ids`, a row of equally many tokens for each text, and gives `states`, a vector for each token.

    Args:
        folder: Holds model.safetensors.
        config: The content of its config.json.
        positions: The most tokens of one text.
        int8: Whether the large products are of 8-bit integers.
    """
    from onnx import TensorProto, helper, numpy_helper  # which also teaches NumPy bfloat16
    from safetensors.numpy import load_file

    prefix = {"bert": "bert.", "modernbert": "model."}[config["model_type"]]
    stored = load_file(folder / "model.safetensors")
    weights = {_current_name(key.removeprefix(prefix)): array for key, array in stored.items()}
    network = _Network(weights, config, int8)
    try:
        states = network.bert() if config["model_type"] == "bert" else network.modern_bert(positions)
    except KeyError as error:
        raise InputError(f"encoder: {folder} lacks the weights {error}.") from None
    nodes = [
        helper.make_node(
            kind.rpartition(".")[2], inputs, [output], domain=kind.rpartition(".")[0], **attributes
        )
        for kind, inputs, output, attributes in [*network.nodes, ("Identity", [states], "states", {})]
    ]
    graph = helper.make_graph(
        nodes,
        "encoder",
        [helper.make_tensor_value_info("ids", TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, ["texts", "tokens", None])],
        [numpy_helper.from_array(array, name) for name, array in network.constants.items()],
    )
    operators = [helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME, 1)]
    return helper.make_model(graph, opset_imports=operators, ir_version=9).SerializeToString()


def _current_name(key: str) -> str:
    """Return a weight's name as transformers reads it. BERT's first checkpoints have TensorFlow's."""
    return key.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")


class _Network(OnnxGraph):
    """The graph of a transformer, built from its `weights`."""

    def __init__(self, weights: dict[str, np.ndarray], config: Mapping[str, Any], int8: bool) -> None:
        super().__init__()
        self.weights, self.config, self.int8 = weights, config, int8
        length = self.apply("Squeeze", self.apply("Shape", "ids", start=1))
        self.places = self.apply("Range", np.int64(0), length, np.int64(1))

    def _constant(self, value: Any) -> str:
        """Add a constant in its own type, which may be int8, and return its name."""
        self.constants[name := f"constant{len(self.constants)}"] = np.asarray(value)
        return name

    def floats(self, name: str) -> np.ndarray:
        """Return the weights `name` as float32."""
        return self.weights[name].astype(np.float32)

    def look_up(self, name: str) -> str:
        """Return each token's row of the embedding table `name`."""
        return self.apply("Cast", self.apply("Gather", self.weights[name], "ids"), to=1)

    def norm(self, rows: str, name: str, epsilon: float) -> str:
        """Return `rows` after the layer normalisation `name`."""
        bias = [self.floats(f"{name}.bias")] if self.config["model_type"] == "bert" else []
        return self.apply("LayerNormalization", rows, self.floats(f"{name}.weight"), *bias, epsilon=epsilon)

    def products(self, rows: str, *layers: tuple[np.ndarray, np.ndarray | None]) -> list[str]:
        """Return `rows @ weight.T + bias` for each of `layers`."""
        if not self.int8:
            outputs = [self.apply("MatMul", rows, np.ascontiguousarray(weight.T)) for weight, _ in layers]
        else:
            peak = self.apply("ReduceMax", self.apply("Abs", rows), np.array([-1]))
            peak = self.apply("Max", peak, np.float32(1e-12))
            step, zero_point = np.float32(1 / TOKEN_LEVELS), np.uint8(128)
            levels = self.apply("QuantizeLinear", self.apply("Div", rows, peak), step, zero_point)
            outputs = []
            for weight, _ in layers:
                steps = np.abs(weight).max(axis=1).clip(1e-12) / WEIGHT_LEVELS
                table = np.ascontiguousarray(np.rint(weight.T / steps), np.int8)
                product = self.apply(
                    f"{RUNTIME}.MatMulIntegerToFloat", levels, table, step, steps, zero_point
                )
                outputs.append(self.apply("Mul", product, peak))
        return [
            product if bias is None else self.apply("Add", product, bias)
            for product, (_, bias) in zip(outputs, layers, strict=True)
        ]

    def attend(self, queries: str, keys: str, values: str, bias: str = "") -> str:
        """Return the result of multi-head attention, with any `bias` added to its logits."""
        heads, masks = self.config["num_attention_heads"], ["", "", bias] if bias else []
        return self.apply(f"{RUNTIME}.MultiHeadAttention", queries, keys, values, *masks, num_heads=heads)

    def bert(self) -> str:
        """Add BERT's layers, and return the name of the tokens' last states."""

        def dense(rows: str, *names: str) -> list[str]:
            return self.products(
                rows, *((self.floats(f"{n}.weight"), self.floats(f"{n}.bias")) for n in names)
            )

        epsilon = self.config.get("layer_norm_eps", 1e-12)
        added = self.floats("embeddings.position_embeddings.weight")
        added += self.floats("embeddings.token_type_embeddings.weight")[0]
        rows = self.look_up("embeddings.word_embeddings.weight")
        rows = self.apply("Add", rows, self.apply("Gather", added, self.places))
        rows = self.norm(rows, "embeddings.LayerNorm", epsilon)
        for layer in (f"encoder.layer.{number}" for number in range(self.config["num_hidden_layers"])):
            mixed = self.attend(
                *dense(rows, *(f"{layer}.attention.self.{n}" for n in ("query", "key", "value")))
            )
            rows = self.apply("Add", *dense(mixed, f"{layer}.attention.output.dense"), rows)
            rows = self.norm(rows, f"{layer}.attention.output.LayerNorm", epsilon)
            wide = self.apply(f"{RUNTIME}.Gelu", *dense(rows, f"{layer}.intermediate.dense"))
            rows = self.apply("Add", *dense(wide, f"{layer}.output.dense"), rows)
            rows = self.norm(rows, f"{layer}.output.LayerNorm", epsilon)
        return rows

    def modern_bert(self, positions: int) -> str:
        """Add ModernBERT's layers for up to `positions` tokens, and return the name of the last states."""

        def dense(rows: str, name: str, parts: int = 1) -> list[str]:
            return self.products(rows, *((w, None) for w in np.split(self.floats(f"{name}.weight"), parts)))

        config, epsilon = self.config, self.config.get("norm_eps", 1e-5)
        distances = self.apply("Sub", self.apply("Unsqueeze", self.places, np.array([0, 1, 3])), self.places)
        is_near = self.apply(
            "LessOrEqual", self.apply("Abs", distances), np.int64(config["local_attention"] // 2)
        )
        window = self.apply("Where", is_near, np.float32(0), np.float32(-1e9))
        rotations = {
            kind: self._rotations(kind, positions) for kind in ("full_attention", "sliding_attention")
        }
        global_every, heads = config.get("global_attn_every_n_layers", 3), config["num_attention_heads"]
        kinds = config.get("layer_types") or [
            "sliding_attention" if number % global_every else "full_attention"
            for number in range(config["num_hidden_layers"])
        ]
        rows = self.norm(self.look_up("embeddings.tok_embeddings.weight"), "embeddings.norm", epsilon)
        for number, kind in enumerate(kinds):
            layer = f"layers.{number}"
            normed = self.norm(rows, f"{layer}.attn_norm", epsilon) if number else rows
            *unrotated, values = dense(normed, f"{layer}.attn.Wqkv", 3)
            queries, keys = (
                self.apply(
                    f"{RUNTIME}.RotaryEmbedding", side, np.array([0]), *rotations[kind], num_heads=heads
                )
                for side in unrotated
            )
            mixed = self.attend(queries, keys, values, window if kind == "sliding_attention" else "")
            rows = self.apply("Add", *dense(mixed, f"{layer}.attn.Wo"), rows)
            signal, gate = dense(self.norm(rows, f"{layer}.mlp_norm", epsilon), f"{layer}.mlp.Wi", 2)
            if config.get("hidden_activation") == "silu":
                signal = self.apply(f"{RUNTIME}.QuickGelu", signal, alpha=1.0)
            else:
                signal = self.apply(f"{RUNTIME}.Gelu", signal)
            rows = self.apply("Add", *dense(self.apply("Mul", signal, gate), f"{layer}.mlp.Wo"), rows)
        return self.norm(rows, "final_norm", epsilon)

    def _rotations(self, kind: str, positions: int) -> list[str]:
        """Return the cosines and sines by which each place turns queries and keys (Su et al. 2021)."""
        stated = (self.config.get("rope_parameters") or {}).get(kind, {}).get("rope_theta")
        base = stated or self.config["global_rope_theta" if kind == "full_attention" else "local_rope_theta"]
        width = self.config["hidden_size"] // self.config["num_attention_heads"]
        angles = np.outer(np.arange(positions), float(base) ** -(np.arange(0, width, 2) / width))
        return [self._constant(turn(angles).astype(np.float32)) for turn in (np.cos, np.sin)]
