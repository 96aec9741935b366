"""A pre-trained text encoder from the Hugging Face hub or a folder, run by sentence-transformers."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from reprlab.data.sources import File
from reprlab.errors import InputError
from reprlab.progress import progress

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BATCH_TOKENS = 256
# Other weight files are pickles.
FETCHED = ["*.json", "*.safetensors", "*.txt", "*.model"]

# A name on the hub, or a local folder. As a File, a folder is hashed into the run's plan.
EncoderName = Annotated[
    str | File,
    Field(union_mode="left_to_right"),
    BeforeValidator(
        lambda name: File(path=str(name)) if isinstance(name, str | Path) and Path(name).is_dir() else name
    ),
]
# `auto` is the model's own pooling and dense layers. The others pool the bare transformer.
Pooling = Literal["auto", "mean", "first"]


def locate(name: str | File, revision: str | None, files: Sequence[str] = FETCHED) -> tuple[Path, str | None]:
    """Fetch an encoder, unless it is a folder or the hub's cache has it.

    Args:
        name: A name on the hub, or a folder.
        revision: A branch, tag or commit; by default, the main branch.
        files: Patterns of the files to fetch.

    Returns:
        Its folder, and the commit that `revision` stands for. A local folder has none.
    """
    if isinstance(name, File):
        return name.local_path(), None
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    try:
        place = snapshot_download(
            name, revision=revision, allow_patterns=list(files), ignore_patterns=["onnx/*", "openvino/*"]
        )
    except Exception as error:  # the hub's client raises its own errors, and those of its HTTP library
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"encoder: {name} is no folder, and cannot be fetched from the hub. {cause}"
        ) from None
    return Path(place), Path(place).name


class HubEncoder:
    """Encodes texts so that a text's vector is the same, bit for bit, whatever is encoded with it.

    Args:
        name: A name on the hub, or a folder.
        revision: A branch, tag or commit.
        device: `auto`, `cpu` or a CUDA device.
        precision: `float32`, `bfloat16`, or `auto` for bfloat16 where the processor has it.
    """

    def __init__(
        self, name: str | File, revision: str | None, device: str = "auto", precision: Any = "float32"
    ) -> None:
        import torch
        import transformers
        from sentence_transformers import SentenceTransformer

        from reprlab.training.runtime import CPU, available_device, choose_precision, reproducible

        transformers.logging.disable_progress_bar()
        transformers.logging.set_verbosity_error()
        folder, self.revision = locate(name, revision)
        for weights in folder.glob("*/pytorch_model.bin"):
            if not weights.with_name("model.safetensors").exists():
                raise InputError(f"encoder: {weights} is a pickle. Save the model again as safetensors.")
        self.device = available_device(device)
        try:
            with reproducible(0, CPU):  # layers that the file lacks are drawn at random
                self.network = SentenceTransformer(
                    str(folder), device=str(self.device), model_kwargs={"use_safetensors": True}
                )
        except (OSError, ValueError, TypeError, ImportError) as error:
            raise InputError(f"encoder: {name} cannot be loaded. {error}") from None
        self.network.to(getattr(torch, choose_precision(precision, self.device))).eval()
        self.tokenizer = self.network.tokenizer
        self.token_limit: int = min(self.network.max_seq_length or 512, 8192)

    def lengths(self, texts: Sequence[str]) -> np.ndarray:
        """Return each text's number of tokens, markers included, before any cut."""
        rows = self.tokenizer(list(texts), verbose=False)["input_ids"] if len(texts) else []
        return np.array([len(row) for row in rows], int)

    def chunks(self, text: str, tokens: int) -> list[str]:
        """Cut `text` into equal pieces of at most that many `tokens`."""
        spans = self.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        starts = [start for start, _ in spans["offset_mapping"]]
        count = -(-len(starts) // max(1, tokens))
        edges = [0, *(starts[len(starts) * n // count] for n in range(1, count)), len(text)]
        return [text[start:end] for start, end in pairwise(edges)]

    def encode(
        self, texts: Sequence[str], pooling: Pooling, max_tokens: int | None, prompt: str = ""
    ) -> np.ndarray:
        """Return a row at unit length for each of `texts`, put after `prompt` and cut at `max_tokens`."""
        import torch

        if not len(texts):
            return self.encode([""], pooling, max_tokens)[:0]
        self.network.max_seq_length = limit = self.limit(max_tokens)
        batches = list(self._batches(self.lengths([prompt + text for text in texts]).clip(1, limit)))
        threads = torch.get_num_threads()
        # A thread per batch, and not several per product, so that the number of cores changes no bit.
        workers = (
            int(os.environ.get("REPRLAB_ENCODER_THREADS") or threads) if self.device.type == "cpu" else 1
        )
        torch.set_num_threads(1)
        try:
            with ThreadPoolExecutor(workers) as pool:
                features = (
                    self.network.preprocess([texts[row] for row in rows], prompt=prompt or None)
                    for rows in batches
                )
                results = pool.map(lambda batch: self._forward(batch, pooling), features)
                encoded = np.concatenate(list(progress(results, "encoding", total=len(batches), delay=2)))
        finally:
            torch.set_num_threads(threads)
        vectors = np.empty((len(texts), encoded.shape[1]), np.float32)
        vectors[np.concatenate(batches)] = encoded
        return vectors

    def limit(self, max_tokens: int | None) -> int:
        """Return how many tokens are read: `max_tokens` within what fits, or the model's own limit."""
        return min(max_tokens, self._positions) if max_tokens else self.token_limit

    @property
    def _positions(self) -> int:
        # RoBERTa's first two positions are reserved.
        return max(
            self.token_limit, getattr(self.network.config, "max_position_embeddings", 1 << 20) // 8 * 8
        )

    def _batches(self, lengths: np.ndarray) -> Iterator[np.ndarray]:
        """Rounding depends on a batch's shape, so each length has one shape. Repeats fill the last batch."""
        for length in np.unique(lengths):
            alike = np.flatnonzero(lengths == length)
            size = max(1, BATCH_TOKENS * (1 if self.device.type == "cpu" else 16) // length)
            yield from np.resize(alike, (-(-len(alike) // size), size))

    def embed(self, features: dict[str, Any], pooling: Pooling) -> Any:
        """Return unit rows, under this `pooling`, for `features` from the network's `preprocess`."""
        import torch
        from sentence_transformers.util import batch_to_device

        features = batch_to_device(features, self.device)
        if pooling == "auto":
            pooled = self.network(features)["sentence_embedding"]
        else:
            states, mask = self.network[0](features)["token_embeddings"], features["attention_mask"]
            pooled = (states * mask[..., None]).sum(1) if pooling == "mean" else states[:, 0]
        return torch.nn.functional.normalize(pooled.float())

    def _forward(self, features: dict[str, Any], pooling: Pooling) -> np.ndarray:
        import torch

        with torch.inference_mode():
            return self.embed(features, pooling).cpu().numpy()
