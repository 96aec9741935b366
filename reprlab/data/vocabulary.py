"""Tokenise once, choose the vocabulary from training text alone, and pack."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from reprlab.data.holders import count_holders
from reprlab.data.packed import Packed


@dataclass(frozen=True)
class Tokenised:
    """Documents over every word that they hold, before any is left out."""

    documents: Packed
    words: list[str]

    @classmethod
    def from_texts(cls, texts: Iterable[str], tokenize: Callable[[str], list[str]]) -> "Tokenised":
        """Tokenise `texts`, and number the words in the order in which they first occur."""
        ids: defaultdict[str, int] = defaultdict(count().__next__)
        tokens, offsets = array("i"), array("q", [0])
        for text in texts:
            tokens.extend(map(ids.__getitem__, tokenize(text)))
            offsets.append(len(tokens))
        return cls(Packed(np.frombuffer(tokens, np.int32), np.frombuffer(offsets, np.int64)), list(ids))

    def choose_vocabulary(
        self,
        stop_words: Collection[str],
        size: int | None,
        min_count: int,
        max_document_share: float,
        copies: np.ndarray | None = None,
    ) -> list[str]:
        """Return the most frequent words that pass the limits. Ties go by spelling, not by the file's order.

        `min_count` counts documents, of which those with one number in `copies` count as one.
        """
        width = len(self.words)
        counts, holders = self.documents.word_counts(width), np.zeros(width, np.int64)
        for chunk in self.documents.chunks():
            holders += np.bincount(chunk.to_sparse(width).indices, minlength=width)
        passes = holders <= max_document_share * len(self.documents)
        if copies is not None:
            copied = np.flatnonzero(np.bincount(copies)[copies] > 1)
            repeated = self.documents[copied].to_sparse(width)
            counted_apart = np.bincount(repeated.indices, minlength=width)
            holders += count_holders(repeated, copies[copied]) - counted_apart
        passes &= holders >= min_count
        ranked = sorted((-int(counts[i]), self.words[i]) for i in np.flatnonzero(passes))
        return [word for _, word in ranked if word not in stop_words][:size]

    def restrict(self, vocabulary: Sequence[str]) -> Packed:
        """Return the documents as ids in `vocabulary`, without the words that it lacks."""
        ids = {word: index for index, word in enumerate(vocabulary)}
        new_ids = np.array([ids.get(word, -1) for word in self.words], np.int32)
        renamed = (Packed(new_ids[chunk.tokens], chunk.offsets) for chunk in self.documents.chunks())
        return Packed.join(chunk.keep(chunk.tokens >= 0) for chunk in renamed)

    def unknown_rate(self, vocabulary: Collection[str], stop_words: Collection[str]) -> float:
        """Return the share of tokens, stop words aside, that the vocabulary lacks."""
        counts = self.documents.word_counts(len(self.words))
        known = np.array([word in vocabulary for word in self.words], bool)
        wanted = known | np.array([word not in stop_words for word in self.words], bool)
        return float(counts[wanted & ~known].sum() / max(1, counts[wanted].sum()))
