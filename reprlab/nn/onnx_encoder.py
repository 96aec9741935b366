"""A pre-trained encoder on ONNX Runtime, which is faster on a processor and starts without torch."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from reprlab import cache
from reprlab.nn import transformer_graph
from reprlab.nn.hub import declared
from reprlab.nn.text_encoder import (
    BATCH_TOKENS,
    MAX_TOKENS,
    Pooling,
    TextEncoder,
    batches_by_length,
    encoder_threads,
    run_batches,
)


def declared_pooling(folder: Path, prompted: bool = False) -> Pooling | None:
    """Return how the encoder in `folder` pools its tokens, or None if only torch can run it.

    Only torch leaves a prompt's tokens out of the mean. `prompted` says that the user gives a prompt.
    """
    modules = declared(folder, "modules.json") or []
    kinds = [module["type"].rpartition(".")[2] for module in modules]
    if (
        kinds not in ([], ["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"])
        or not all((folder / file).is_file() for file in ("model.safetensors", "tokenizer.json"))
        or not transformer_graph.can_build(declared(folder, "config.json"))
        or declared(folder, "sentence_bert_config.json").get("do_lower_case")
    ):
        return None
    if not modules:
        return "mean"
    settings = declared(folder / modules[1]["path"], "config.json")
    prompts = declared(folder, "config_sentence_transformers.json").get("prompts", {})
    if not settings.get("include_prompt", True) and (prompted or any(prompts.values())):
        return None
    modes = [
        key.removeprefix("pooling_mode_") for key, on in settings.items() if on is True and "mode" in key
    ]
    names: dict[str, Pooling] = {"mean": "mean", "mean_tokens": "mean", "cls": "first", "cls_token": "first"}
    return names.get(str(settings.get("pooling_mode") or "+".join(modes)))


class OnnxEncoder(TextEncoder):
    """The encoder in a `folder`, for which `declared_pooling` has an answer.

    Args:
        folder: Holds its files.
        identity: A hash of its weights. Its graph is cached under that.
        int8: Whether the large products are of 8-bit integers.
        is_public: Whether it holds nothing of a corpus, so that all workspaces may share one graph.
    """

    def __init__(self, folder: Path, identity: str, int8: bool, is_public: bool = False) -> None:
        from tokenizers import Tokenizer

        self.folder, self.identity, self.int8, self.is_public = folder, identity, int8, is_public
        self.pooling, self.config = declared_pooling(folder), declared(folder, "config.json")
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.positions = min(self.config["max_position_embeddings"], MAX_TOKENS)
        limit = declared(folder, "sentence_bert_config.json").get("max_seq_length")
        limit = limit or declared(folder, "tokenizer_config.json").get("model_max_length", MAX_TOKENS)
        self.token_limit = int(min(limit, self.positions))

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        key = ["graph", transformer_graph.GRAPH_VERSION, self.identity, self.int8]
        if not (graph := cache.file_of(key, shared=self.is_public)):
            built = transformer_graph.build(self.folder, self.config, self.positions, self.int8)
            cache.keep_file(key, lambda path: path.write_bytes(built), self.identity, shared=self.is_public)
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads, settings.log_severity_level = 1, 3
        onnxruntime.disable_telemetry_events()
        return onnxruntime.InferenceSession(graph or built, settings, ["CPUExecutionProvider"])

    def lengths(self, texts: Sequence[str]) -> np.ndarray:
        return np.array([len(encoding) for encoding in self.tokenizer.encode_batch_fast(list(texts))], int)

    def token_starts(self, text: str) -> list[int]:
        return [start for start, _ in self.tokenizer.encode(text, add_special_tokens=False).offsets]

    def encode(
        self, texts: Sequence[str], pooling: Pooling, max_tokens: int | None, prompt: str = ""
    ) -> np.ndarray:
        if not len(texts):
            return np.zeros((0, self.config["hidden_size"]), np.float32)
        limit, session = self.limit(max_tokens), self._session
        encodings = self.tokenizer.encode_batch_fast([prompt + text for text in texts])
        whole = (encoding.ids for encoding in encodings)
        ids = [np.array(row if len(row) <= limit else row[: limit - 1] + row[-1:]) for row in whole]
        batches = list(batches_by_length(np.array(list(map(len, ids))), BATCH_TOKENS, filled=False))
        is_mean = (self.pooling if pooling == "auto" else pooling) == "mean"

        def forward(rows: np.ndarray) -> np.ndarray:
            (states,) = session.run(None, {"ids": np.array([ids[row] for row in rows], np.int64)})
            pooled = states.sum(axis=1) if is_mean else states[:, 0]
            return pooled / np.linalg.norm(pooled, axis=1, keepdims=True).clip(1e-12)

        return run_batches(forward, batches, batches, encoder_threads())
