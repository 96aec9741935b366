"""Documents as one flat array of word ids plus offsets: no padding, and word order kept."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Literal

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Counts = Literal["raw", "log", "sets"]
CHUNK_TOKENS = 1 << 21


@dataclass(frozen=True, eq=False)
class Packed:
    """Documents of word ids, in which document `i` is `tokens[offsets[i]:offsets[i + 1]]`."""

    tokens: np.ndarray
    offsets: np.ndarray

    @classmethod
    def from_lengths(cls, tokens: np.ndarray, lengths: np.ndarray | Sequence[int]) -> Packed:
        """Return the word ids `tokens`, cut into documents of the given `lengths`."""
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        return cls(tokens.astype(np.int32, copy=False), offsets)

    @classmethod
    def from_lists(cls, documents: Iterable[Sequence[int]]) -> Packed:
        """Return `documents`, each a sequence of word ids, packed."""
        listed = list(documents)
        return cls.from_lengths(np.fromiter(chain.from_iterable(listed), np.int32), [len(d) for d in listed])

    @classmethod
    def join(cls, parts: Iterable[Packed]) -> Packed:
        """Return the documents of all `parts`, in order."""
        listed = [cls.from_lists([]), *parts]
        return cls.from_lengths(
            np.concatenate([part.tokens for part in listed]),
            np.concatenate([part.lengths for part in listed]),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self.tokens[start:end] for start, end in zip(self.offsets, self.offsets[1:], strict=False))

    def __getitem__(self, rows: slice | np.ndarray) -> Packed:
        """Return the documents at `rows`, which is a slice or an array of row numbers."""
        if isinstance(rows, slice):
            start, stop, step = rows.indices(len(self))
            if step != 1:
                return self[np.arange(start, stop, step)]
            offsets = self.offsets[start : max(start, stop) + 1]
            return Packed(np.asarray(self.tokens[offsets[0] : offsets[-1]]), offsets - offsets[0])
        starts = self.offsets[:-1][rows]
        lengths = self.offsets[1:][rows] - starts
        shifts = starts - (np.cumsum(lengths) - lengths)
        return Packed.from_lengths(
            self.tokens[np.repeat(shifts, lengths) + np.arange(lengths.sum())], lengths
        )

    @property
    def lengths(self) -> np.ndarray:
        """Return the number of tokens in each document."""
        return np.diff(self.offsets)

    @property
    def owners(self) -> np.ndarray:
        """Return, for each token, the row of its document."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def positions(self) -> np.ndarray:
        """Return, for each token, its place in its document."""
        return np.arange(len(self.tokens)) - np.repeat(self.offsets[:-1], self.lengths)

    def chunks(self, tokens: int = CHUNK_TOKENS, documents: int = 1 << 62) -> Iterator[Packed]:
        """Yield the documents in order, at most `documents` documents and `tokens` tokens at a time.

        No document is cut: one that is longer than `tokens` comes alone.
        """
        start = 0
        while start < len(self):
            fitting = int(np.searchsorted(self.offsets, self.offsets[start] + tokens, side="right")) - 1
            stop = max(start + 1, min(fitting, start + documents))
            yield self[start:stop]
            start = stop

    def keep(self, mask: np.ndarray) -> Packed:
        """Return only the tokens where `mask` is true. A document may become empty, but keeps its row."""
        kept_before = np.concatenate([[0], np.cumsum(mask)])
        return Packed(self.tokens[mask], kept_before[self.offsets])

    def shuffled(self, rng: np.random.Generator) -> Packed:
        """Return each document's words in a random order, drawn from `rng`."""
        keys = (self.owners << 32) | rng.integers(1 << 32, size=len(self.tokens))
        return Packed(self.tokens[np.argsort(keys)], self.offsets)

    def reversed(self) -> Packed:
        """Return each document's words from last to first."""
        return Packed(
            self.tokens[np.repeat(self.offsets[1:] - 1, self.lengths) - self.positions], self.offsets
        )

    def capped(self, counts: Counts) -> Packed:
        """Return the documents with each word's repeats limited as `counts` says.

        Of a word's n occurrences in a document, `raw` keeps all, `sets` the first, and `log` the first
        round(log(1 + n)).
        """
        return self if counts == "raw" else Packed.join(chunk._capped(counts) for chunk in self.chunks())

    def _capped(self, counts: Counts) -> Packed:
        keys = (self.owners << 32) | self.tokens
        order = np.argsort(keys, kind="stable")
        firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        repeats = np.diff(firsts, append=len(keys))
        allowed = np.ones_like(repeats) if counts == "sets" else np.rint(np.log1p(repeats))
        mask = np.empty(len(keys), bool)
        mask[order] = np.arange(len(keys)) < np.repeat(firsts + allowed, repeats)
        return self.keep(mask)

    def word_counts(self, words: int) -> np.ndarray:
        """Return each word's total count, for a vocabulary of size `words`."""
        total = np.zeros(words, np.int64)
        for chunk in self.chunks():
            total += np.bincount(chunk.tokens, minlength=words)
        return total

    def to_sparse(self, words: int) -> csr_array:
        """Return the counts as a sparse matrix with a row per document and `words` columns."""
        from scipy.sparse import csr_array

        ones = np.ones(len(self.tokens), np.float32)
        # 32-bit indices where they fit, because scikit-learn takes no others.
        offsets = self.offsets.astype(np.int32 if len(ones) < 2**31 else np.int64)
        matrix = csr_array((ones, np.array(self.tokens), offsets), shape=(len(self), words))
        matrix.sum_duplicates()
        return matrix

    def to_dense(self, words: int) -> np.ndarray:
        """Return the counts of `to_sparse(words)` as a dense matrix. Use it on one batch at a time."""
        dense = np.zeros(len(self) * words, np.float32)
        np.add.at(dense, self.owners * words + self.tokens, np.float32(1))
        return dense.reshape(len(self), words)
