"""TF-IDF over word and character n-grams of the raw text: the classic strong baseline."""

import json
from collections.abc import Callable
from functools import cached_property
from itertools import chain

import numpy as np
from pydantic import NonNegativeInt, PositiveInt, model_validator
from scipy.sparse import csr_array, hstack

from reprlab.data.corpus import TrainingData
from reprlab.data.packed import Packed
from reprlab.data.vocabulary import Tokenised
from reprlab.data.words import normalise, unicode_words
from reprlab.metrics.retrieval import unit_rows
from reprlab.models.base import Context, Model
from reprlab.models.registry import register
from reprlab.options import Options

SHORTEST_CHARACTER_GRAM = 2


class NgramOptions(Options):
    # The longest run of words; 0 leaves words out.
    words: NonNegativeInt = 2
    # The longest run of characters within a word, from 2; 0 leaves characters out.
    characters: NonNegativeInt = 5
    # For words and for characters each, the n-grams that are in the most training texts.
    features: PositiveInt = 50_000

    @model_validator(mode="after")
    def _has_features(self) -> "NgramOptions":
        if (
            self.characters == 1
            or not (self.words or self.characters)
            or max(self.words, self.characters) > 10
        ):
            raise ValueError("give words from 1 to 10, characters from 2 to 10, or both")
        return self


@register("ngrams")
class Ngrams(Model):
    """Sublinear TF-IDF of word and character n-grams, with no stop list. The two halves weigh the same."""

    options: NgramOptions
    baseline = "TF-IDF"
    reads = "text"
    sparse = True
    shares_vectors = True
    tier = 2

    def fit(self, data: TrainingData, context: Context) -> None:
        texts, chosen = data.train.texts, {}
        self.metadata["emoji"] = True
        for kind, count in self._counters.items():
            counts, grams = count(texts)
            holders = np.bincount(counts.indices, minlength=len(grams))
            kept = sorted(range(len(grams)), key=lambda i: (-holders[i], grams[i]))[: self.options.features]
            chosen[kind] = [grams[i] for i in kept]
            self.arrays[kind] = (np.log((1 + len(texts)) / (1 + holders[kept])) + 1).astype(np.float32)
        self.attachments["ngrams.json"] = json.dumps(chosen)

    @cached_property
    def _columns(self) -> dict[str, dict[str, int]]:
        chosen = json.loads(self.attachments["ngrams.json"])
        return {kind: {gram: place for place, gram in enumerate(grams)} for kind, grams in chosen.items()}

    def feature_names(self) -> list[str]:
        return [
            gram if kind == "words" else f"[{gram}]"
            for kind, grams in self._columns.items()
            for gram in grams
        ]

    def knows_a_word_of(self, text: str) -> bool:
        words = self._columns.get("words", ())
        return any(word in words for word in unicode_words(text)) or bool(self.document_vectors([text]).nnz)

    def document_vectors(self, items: list[str]) -> csr_array:
        halves = []
        for kind, count in self._counters.items():
            counts, grams = count(items)
            columns = self._columns[kind]
            known = Packed.from_lists([columns[gram]] if gram in columns else [] for gram in grams)
            weights = counts @ known.to_sparse(len(columns))
            weights.sort_indices()
            weights.data = (1 + np.log(weights.data)) * self.arrays[kind][weights.indices]
            halves.append(unit_rows(weights))
        return unit_rows(hstack(halves, format="csr"))

    @property
    def _counters(self) -> dict[str, Callable[[list[str]], tuple[csr_array, list[str]]]]:
        counters = {"words": self._word_counts, "characters": self._character_counts}
        return {kind: count for kind, count in counters.items() if getattr(self.options, kind)}

    def _word_counts(self, texts: list[str]) -> tuple[csr_array, list[str]]:
        def grams(text: str) -> list[str]:
            words, sizes = unicode_words(text), range(1, self.options.words + 1)
            if not self.metadata.get("emoji"):  # format 1 made pairs across them
                words = [word for word in words if word[0].isalnum()]
            return [" ".join(words[i : i + n]) for n in sizes for i in range(len(words) - n + 1)]

        return _counts(texts, grams)

    def _character_counts(self, texts: list[str]) -> tuple[csr_array, list[str]]:
        """As scikit-learn's `char_wb`, but each distinct word is cut up only once."""

        def grams(word: str) -> list[str]:
            padded, sizes = f" {word} ", range(SHORTEST_CHARACTER_GRAM, self.options.characters + 1)
            return list(
                chain.from_iterable((padded[i : i + n] for i in range(len(padded) - n + 1)) for n in sizes)
            )

        by_word, words = _counts(texts, lambda text: normalise(text).split())
        by_gram, found = _counts(words, grams)
        return by_word @ by_gram, found


def _counts(texts: list[str], split: Callable[[str], list[str]]) -> tuple[csr_array, list[str]]:
    tokenised = Tokenised.from_texts(texts, split)
    return tokenised.documents.to_sparse(len(tokenised.words)), tokenised.words
