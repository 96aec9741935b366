"""What the runtimes of a pre-trained encoder share: windows, batches and threads."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from reprlab.progress import progress

# A batch of this size stays in a core's own cache.
BATCH_TOKENS = 256
MAX_TOKENS = 8192
# `auto` is the model's own pooling and dense layers. The others pool the bare transformer.
Pooling = Literal["auto", "mean", "first"]


class TextEncoder(ABC):
    """Encodes texts so that a text's vector is the same, bit for bit, whatever is encoded with it."""

    # How many tokens it reads unless asked, and how many it can.
    token_limit: int
    positions: int

    @abstractmethod
    def lengths(self, texts: Sequence[str]) -> np.ndarray:
        """Return each text's number of tokens, markers included, before any cut."""

    @abstractmethod
    def token_starts(self, text: str) -> list[int]:
        """Return the place in `text` at which each of its tokens begins."""

    @abstractmethod
    def encode(
        self, texts: Sequence[str], pooling: Pooling, max_tokens: int | None, prompt: str = ""
    ) -> np.ndarray:
        """Return a row at unit length for each of `texts`, put after `prompt` and cut at `max_tokens`."""

    def limit(self, max_tokens: int | None) -> int:
        """Return how many tokens are read: `max_tokens` within what fits, or the model's own limit."""
        return min(max_tokens, self.positions) if max_tokens else self.token_limit

    def chunks(self, text: str, tokens: int) -> list[str]:
        """Cut `text` into equal pieces of at most that many `tokens`."""
        starts = self.token_starts(text)
        count = -(-len(starts) // max(1, tokens))
        edges = [0, *(starts[len(starts) * n // count] for n in range(1, count)), len(text)]
        return [text[start:end] for start, end in pairwise(edges)]


def batches_by_length(lengths: np.ndarray, tokens: int, *, filled: bool) -> Iterator[np.ndarray]:
    """Yield rows of one length, so that nothing is padded. If `filled`, repeats give all one shape."""
    for length in np.unique(lengths):
        same_length, size = np.flatnonzero(lengths == length), max(1, tokens // length)
        count = -(-len(same_length) // size)
        yield from np.resize(same_length, (count, size)) if filled else np.array_split(same_length, count)


def run_batches(
    forward: Callable[[Any], np.ndarray], inputs: Any, batches: list[np.ndarray], threads: int
) -> np.ndarray:
    """Return `forward` of each batch's `inputs`, in the order of the rows.

    A batch has one thread, and a product is never shared out, so that the number of cores changes no bit.
    """
    with ThreadPoolExecutor(threads) as pool:
        results = (pool.map if len(batches) > 1 else map)(forward, inputs)
        encoded = np.concatenate(list(progress(results, "encoding", total=len(batches), delay=2)))
    rows = np.concatenate(batches)
    vectors = np.empty((rows.max() + 1, encoded.shape[1]), np.float32)
    vectors[rows] = encoded
    return vectors


def encoder_threads() -> int:
    """Return REPRLAB_ENCODER_THREADS, or else OMP_NUM_THREADS, or else the number of cores."""
    asked = (
        os.environ.get("REPRLAB_ENCODER_THREADS") or os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    )
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(asked or cores or 1)
