"""A pre-trained encoder on sentence-transformers: for fine-tuning, for a GPU, and for any kind of network."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from reprlab.errors import InputError
from reprlab.nn.text_encoder import (
    BATCH_TOKENS,
    MAX_TOKENS,
    Pooling,
    TextEncoder,
    batches_by_length,
    encoder_threads,
    run_batches,
)
from reprlab.training.runtime import CPU, available_device, choose_precision, deterministic, reproducible


class TorchEncoder(TextEncoder):
    """The encoder in a `folder`.

    Args:
        folder: Holds its files.
        device: `auto`, `cpu` or a CUDA device.
        precision: `float32`, `bfloat16`, or `auto` for bfloat16 where the processor has it.
    """

    def __init__(self, folder: Path, device: str = "auto", precision: Any = "float32") -> None:
        os.environ.setdefault("USE_HUB_KERNELS", "NO")  # on CUDA, transformers would fetch code and run it
        import transformers
        from sentence_transformers import SentenceTransformer

        transformers.logging.disable_progress_bar()
        transformers.logging.set_verbosity_error()
        for weights in folder.glob("*/pytorch_model.bin"):
            if not weights.with_name("model.safetensors").exists():
                raise InputError(f"encoder: {weights} is a pickle. Save the model again as safetensors.")
        self.device = available_device(device)
        try:
            with reproducible(0, CPU):  # building draws random numbers, which are not the caller's to lose
                self.network = SentenceTransformer(
                    str(folder), device=str(self.device), model_kwargs={"use_safetensors": True}
                )
                self.transformer = getattr(self.network[0], "auto_model", None)
                _refuse_missing_weights(self.transformer, folder)
        except (OSError, ValueError, TypeError, ImportError, RuntimeError) as error:
            raise InputError(f"encoder: {folder} cannot be loaded. {error}") from None
        self.network.to(getattr(torch, choose_precision(precision, self.device))).eval()
        self.tokenizer = self.network.tokenizer
        self.token_limit = min(self.network.max_seq_length or 512, MAX_TOKENS)
        config = self.transformer and self.transformer.config
        max_positions = getattr(config, "max_position_embeddings", 1 << 20)
        self.positions = max(self.token_limit, max_positions // 8 * 8)  # RoBERTa's first two are reserved

    def lengths(self, texts: Sequence[str]) -> np.ndarray:
        if self.transformer is None:  # a table of static vectors, which has a bare tokeniser
            return np.array([len(encoding.ids) for encoding in self.tokenizer.encode_batch(list(texts))], int)
        rows = self.tokenizer(list(texts), verbose=False)["input_ids"] if len(texts) else []
        return np.array([len(row) for row in rows], int)

    def token_starts(self, text: str) -> list[int]:
        if self.transformer is None:
            return [start for start, _ in self.tokenizer.encode(text, add_special_tokens=False).offsets]
        spans = self.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        if "offset_mapping" not in spans:  # a tokeniser in Python keeps no places
            return np.linspace(0, len(text), len(spans["input_ids"]), endpoint=False).astype(int).tolist()
        return [start for start, _ in spans["offset_mapping"]]

    def encode(
        self, texts: Sequence[str], pooling: Pooling, max_tokens: int | None, prompt: str = ""
    ) -> np.ndarray:
        if not len(texts):
            return self.encode([""], pooling, max_tokens)[:0]
        lengths = self.lengths([prompt + text for text in texts]).clip(1, self.limit(max_tokens))
        is_cpu, threads = self.device.type == "cpu", torch.get_num_threads()
        # Rounding depends on a batch's shape, so each length has one shape.
        batches = list(batches_by_length(lengths, BATCH_TOKENS * (1 if is_cpu else 16), filled=True))
        features = (self.features([texts[row] for row in rows], max_tokens, prompt) for rows in batches)

        def forward(batch: dict[str, Any]) -> np.ndarray:
            with torch.inference_mode():
                return self.embed(batch, pooling).cpu().numpy()

        torch.set_num_threads(1)
        try:
            with deterministic(self.device):
                return run_batches(forward, features, batches, encoder_threads() if is_cpu else 1)
        finally:
            torch.set_num_threads(threads)

    def features(self, texts: list[str], max_tokens: int | None, prompt: str) -> dict[str, Any]:
        """Return a batch of `texts` as the network takes them."""
        if self.transformer is not None:
            self.network.max_seq_length = self.limit(max_tokens)
        return self.network.preprocess(texts, prompt=prompt or None)

    def embed(self, features: dict[str, Any], pooling: Pooling) -> torch.Tensor:
        """Return unit rows for a batch's `features`, under this `pooling`."""
        from sentence_transformers.util import batch_to_device

        features = batch_to_device(features, self.device)
        if pooling == "auto" or self.transformer is None:
            pooled = self.network(features)["sentence_embedding"]
        else:
            states, mask = self.network[0](features)["token_embeddings"], features["attention_mask"]
            pooled = (states * mask[..., None]).sum(1) if pooling == "mean" else states[:, 0]
        return torch.nn.functional.normalize(pooled.float())


def _refuse_missing_weights(transformer: Any, folder: Path) -> None:
    """Raise InputError if the files lack any weights but BERT's own pooler, which no pooling reads.

    transformers fills missing weights at random, and reports that only when asked.
    """
    if transformer is None:
        return
    report = type(transformer).from_pretrained(
        transformer.name_or_path, use_safetensors=True, output_loading_info=True
    )[1]
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise InputError(f"encoder: {folder} lacks the weights {missing[0]!r}.")
