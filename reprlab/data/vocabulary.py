"""Tokenise once, choose the vocabulary from training text alone, and pack."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from reprlab.data.packed import Packed


@dataclass(frozen=True)
class Tokenised:
    """Documents over every word that they hold, before any is left out."""

    documents: Packed
    words: list[str]

    @classmethod
    def from_texts(cls, texts: Iterable[str], tokenize: Callable[[str], list[str]]) -> "Tokenised":
        ids: defaultdict[str, int] = defaultdict(count().__next__)
        tokens, offsets = array("i"), array("q", [0])
        for text in texts:
            tokens.extend(map(ids.__getitem__, tokenize(text)))
            offsets.append(len(tokens))
        return cls(Packed(np.frombuffer(tokens, np.int32), np.frombuffer(offsets, np.int64)), list(ids))

    def choose_vocabulary(
        self, stop_words: Collection[str], size: int | None, min_count: int, max_document_share: float
    ) -> list[str]:
        """The most frequent words that pass the limits. Ties go by spelling, so never by the file's order."""
        counts = self.documents.word_counts(len(self.words))
        passes = counts >= min_count
        if max_document_share < 1:
            holders = self.documents.capped("sets").word_counts(len(self.words))
            passes &= holders <= max_document_share * len(self.documents)
        ranked = sorted((-int(counts[i]), self.words[i]) for i in np.flatnonzero(passes))
        return [word for _, word in ranked if word not in stop_words][:size]

    def restrict(self, vocabulary: Sequence[str]) -> Packed:
        ids = {word: index for index, word in enumerate(vocabulary)}
        new_ids = np.array([ids.get(word, -1) for word in self.words], np.int32)
        renamed = (Packed(new_ids[chunk.tokens], chunk.offsets) for chunk in self.documents.chunks())
        return Packed.join(chunk.keep(chunk.tokens >= 0) for chunk in renamed)

    def unknown_rate(self, vocabulary: Collection[str], stop_words: Collection[str]) -> float:
        """The share of tokens, stop words aside, that the vocabulary lacks."""
        counts = self.documents.word_counts(len(self.words))
        known = np.array([word in vocabulary for word in self.words], bool)
        wanted = known | np.array([word not in stop_words for word in self.words], bool)
        return float(counts[wanted & ~known].sum() / max(1, counts[wanted].sum()))
