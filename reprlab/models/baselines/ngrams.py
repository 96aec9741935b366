"""TF-IDF over word and character n-grams of the raw text: the classic strong baseline."""

import json
import re
import zlib
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain

import numpy as np
from pydantic import NonNegativeInt, PositiveInt, model_validator
from scipy.sparse import csr_array, hstack

from reprlab.data import stop_words
from reprlab.data.corpus import TrainingData
from reprlab.data.holders import is_shared
from reprlab.data.packed import Packed
from reprlab.data.vocabulary import Tokenised
from reprlab.data.words import normalise, unicode_words
from reprlab.metrics.retrieval import unit_rows
from reprlab.models.base import Context, Model
from reprlab.models.registry import register
from reprlab.models.traits import Traits
from reprlab.options import Options

SHORTEST_CHARACTER_GRAM = 2
_MARKS = re.compile("([?!？！])")


class NgramOptions(Options):
    """The options of `ngrams`."""

    # The longest run of words; 0 leaves words out.
    words: NonNegativeInt = 2
    # The longest run of characters within a word, from 2; 0 leaves characters out.
    characters: NonNegativeInt = 5
    # Whether ? and ! count as words. They tell a question from a complaint.
    marks: bool = False
    # Whether only a text's first line is read, such as its title.
    first_line: bool = False
    # For words and for characters each, the n-grams that are in the most training texts.
    features: PositiveInt = 50_000

    @model_validator(mode="after")
    def _has_features(self) -> "NgramOptions":
        longest = max(self.words, self.characters)
        if self.characters == 1 or not 1 <= longest <= 10:
            raise ValueError("give words from 1 to 10, characters from 2 to 10, or both")
        return self


@register("ngrams")
class Ngrams(Model):
    """Sublinear TF-IDF of word and character n-grams, with no stop list. The two halves weigh the same.

    It keeps a hash of each n-gram and no spelling, so a rare word is a feature that the model cannot quote.
    """

    options: NgramOptions
    traits = Traits(baseline="TF-IDF", sparse=True, shares_vectors=True, tier=2)
    reads = "text"

    def fit(self, data: TrainingData, context: Context) -> None:
        texts = self._read(data.train.texts)
        self.metadata["emoji"] = True
        for kind, count in self._counters.items():
            counts, grams = count(texts)
            document_counts = np.bincount(counts.indices, minlength=len(grams))
            hashes = np.array(_hashes(grams), np.uint32)
            selected = np.lexsort((hashes, -document_counts))
            # All short runs of characters can be tried against their hashes, and then joined where they
            # overlap, which would give back an account number.
            if kind == "characters":
                selected = selected[is_shared(counts, texts, data.train.groups)[selected]]
            selected = selected[: self.options.features]
            self.arrays[f"{kind}.hashes"] = hashes[selected]
            idf = np.log((1 + len(texts)) / (1 + document_counts[selected])) + 1
            self.arrays[kind] = idf.astype(np.float32)

    @cached_property
    def _columns(self) -> dict[str, dict[str | int, int]]:
        """Return, for words and for characters, the column of each n-gram's key."""
        if "ngrams.json" in self.attachments:
            keys = json.loads(self.attachments["ngrams.json"])
        else:
            keys = {kind: self.arrays[f"{kind}.hashes"].tolist() for kind in self._counters}
        return {kind: {key: place for place, key in enumerate(keys[kind])} for kind in self._counters}

    def _keys(self, grams: list[str]) -> list[str] | list[int]:
        """Return what each of `grams` is stored as: its hash, or in formats 1 and 2 its spelling."""
        return grams if "ngrams.json" in self.attachments else _hashes(grams)

    def feature_names(self) -> list[str]:
        """Name the n-grams that the vocabulary or a stop word spells out, and give the others' hashes."""
        names = []
        for kind, count in self._counters.items():
            grams = count([*self.vocabulary, *sorted(stop_words.ENGLISH)])[1]
            spellings = dict(zip(self._keys(grams), grams, strict=True))
            half = [f"#{place}" for place in range(len(self.arrays[kind]))]
            for key, place in self._columns[kind].items():
                half[place] = key if isinstance(key, str) else spellings.get(key, f"#{key:08x}")
            names += half if kind == "words" else [f"[{name}]" for name in half]
        return names

    def knows_a_word_of(self, text: str) -> bool:
        words, keys = self._columns.get("words", ()), self._keys(unicode_words(text))
        return any(key in words for key in keys) or bool(self.document_vectors([text]).nnz)

    def document_vectors(self, items: list[str]) -> csr_array:
        halves = []
        for kind, count in self._counters.items():
            counts, grams = count(self._read(items))
            columns = self._columns[kind]
            known = Packed.from_lists([columns[key]] if key in columns else [] for key in self._keys(grams))
            weights = counts @ known.to_sparse(len(self.arrays[kind]))
            weights.sort_indices()
            weights.data = (1 + np.log(weights.data)) * self.arrays[kind][weights.indices]
            halves.append(unit_rows(weights))
        return unit_rows(hstack(halves, format="csr"))

    def _read(self, texts: list[str]) -> list[str]:
        return [text.lstrip().partition("\n")[0] for text in texts] if self.options.first_line else texts

    @property
    def _counters(self) -> dict[str, Callable[[list[str]], tuple[csr_array, list[str]]]]:
        counters = {"words": self._word_counts, "characters": self._character_counts}
        return {kind: count for kind, count in counters.items() if getattr(self.options, kind)}

    def _word_counts(self, texts: list[str]) -> tuple[csr_array, list[str]]:
        def grams(text: str) -> list[str]:
            pieces, sizes = (
                _MARKS.split(text) if self.options.marks else [text],
                range(1, self.options.words + 1),
            )
            words = [
                word
                for n, piece in enumerate(pieces)
                for word in ([piece] if n % 2 else unicode_words(piece))
            ]
            if not self.metadata.get("emoji"):  # format 1 made pairs across them
                words = [word for word in words if word[0].isalnum()]
            return [" ".join(words[i : i + n]) for n in sizes for i in range(len(words) - n + 1)]

        return _counts(texts, grams)

    def _character_counts(self, texts: list[str]) -> tuple[csr_array, list[str]]:
        """Count n-grams as scikit-learn's `char_wb` does, but cut up each distinct word only once."""

        def grams(word: str) -> list[str]:
            padded, sizes = f" {word} ", range(SHORTEST_CHARACTER_GRAM, self.options.characters + 1)
            return list(
                chain.from_iterable((padded[i : i + n] for i in range(len(padded) - n + 1)) for n in sizes)
            )

        by_word, words = _counts(texts, lambda text: normalise(text).split())
        by_gram, spellings = _counts(words, grams)
        return by_word @ by_gram, spellings


def _hashes(grams: Iterable[str]) -> list[int]:
    """Return a 32-bit hash of each of `grams`.

    That many bits tell a corpus's n-grams apart, and are too few to hold a long number.
    """
    return [zlib.crc32(gram.encode(errors="surrogatepass")) for gram in grams]


def _counts(texts: list[str], split: Callable[[str], list[str]]) -> tuple[csr_array, list[str]]:
    """Return how often each text holds each token that `split` gives, and those tokens."""
    tokenised = Tokenised.from_texts(texts, split)
    return tokenised.documents.to_sparse(len(tokenised.words)), tokenised.words
