"""BM25 (Robertson and Zaragoza 2009) in Lucene's form, by the bm25s library, on Snowball's stems."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import Annotated, Any, NoReturn

import numpy as np
from pydantic import AfterValidator, Field, NonNegativeFloat
from scipy.sparse import csr_array
from Stemmer import Stemmer, algorithms

from reprlab.data import stop_words
from reprlab.data.accents import without_accents
from reprlab.data.corpus import TrainingData
from reprlab.errors import InputError, suggest
from reprlab.models.base import Context, Model
from reprlab.models.registry import register
from reprlab.models.traits import Traits
from reprlab.options import Options

# The languages that `auto` knows by their stop words.
RECOGNISED = (
    "english", "german", "dutch", "french", "spanish", "portuguese", "italian", "russian", "swedish",
    "norwegian", "danish", "turkish",
)  # fmt: skip
# In running text, a language's stop words are a third of all words or more, and in headlines a tenth.
FEWEST_STOP_WORDS = 0.08


def _known_language(name: str) -> str:
    if name not in (known := ["auto", "none", *algorithms()]):
        raise ValueError(f"there is no stemmer for {name!r}. {suggest(name, known)}")
    return name


Language = Annotated[str, AfterValidator(_known_language)]


class Bm25Options(Options):
    """The options of `bm25`."""

    # How soon a word's repeats stop counting, and how much a document's length counts against it.
    k1: NonNegativeFloat = 1.5
    b: Annotated[float, Field(ge=0, le=1)] = 0.75
    # Whose stop words are dropped and whose stemmer is used: `auto`, `none` or a name such as `german`.
    language: Language = "auto"
    # With false, no word is dropped or stemmed, in any language.
    english: bool = True


def stop_list(language: str) -> frozenset[str]:
    """Return the stop words of `language`, or an empty set if none are known."""
    if language in ("english", "porter"):
        return stop_words.ENGLISH
    from bm25s import stopwords

    return frozenset(word.casefold() for word in getattr(stopwords, f"STOPWORDS_{language.upper()}", ()))


def language_of(words: Iterable[str]) -> str:
    """Return the language whose stop words are the largest share of `words`.

    If they are too few in all, as in keywords, it is English for ASCII words and otherwise `none`.
    """
    counts = Counter(words)
    stop_counts = {name: sum(counts[word] for word in stop_list(name)) for name in RECOGNISED}
    best = max(stop_counts, key=stop_counts.__getitem__)
    if stop_counts[best] > FEWEST_STOP_WORDS * counts.total():
        return best
    ascii_count = sum(count for word, count in counts.items() if word.isascii())
    return "english" if ascii_count > 0.98 * counts.total() else "none"


@register("bm25")
class Bm25(Model):
    """Ranks documents for a query by their words, with no limit on the vocabulary. It has no vectors."""

    options: Bm25Options
    traits = Traits(baseline="BM25")
    reads = "text"
    encodes = "nothing"

    def fit(self, data: TrainingData, context: Context) -> None:
        """Learn only the language. As in a search engine, the statistics are those of what is searched."""
        language, texts = self.options.language if self.options.english else "none", data.train.texts
        if language == "auto":
            sample = texts[:: 1 + len(texts) // 1000]
            language = language_of(word for text in sample for word in self.schema.tokenize(text[:2000]))
        self.metadata |= {"language": language, "requirements": ["bm25s", "pystemmer"]}

    def document_vectors(self, items: Any) -> NoReturn:
        raise InputError("bm25 ranks documents for a query, and has no document vectors.")

    @cached_property
    def _language(self) -> tuple[Any, frozenset[str]]:
        """Return the language's stemming function and its stop words."""
        language = self.metadata.get("language", "porter" if self.options.english else "none")
        return list if language == "none" else Stemmer(language, 100_000).stemWords, stop_list(language)

    def terms(self, text: str) -> list[str]:
        """Return the stems of the words of `text`, without stop words."""
        stems, stops = self._language
        return stems([word for word in self.schema.tokenize(text) if word not in stops])

    def query_terms(self, query: str) -> list[tuple[str, float]]:
        """Return the terms of `query` and their weights.

        An accented word shares its weight with its bare spelling, so both are found, and the exact one first.
        """
        spellings = self._spellings(query)
        return [(term, 1 / len(terms)) for terms in spellings for term in terms]

    def _spellings(self, text: str) -> list[tuple[str, ...]]:
        """Return each word's stem, and if it is another, the stem that it has without its accents."""
        stems, stops = self._language
        words = [word for word in self.schema.tokenize(text) if word not in stops]
        pairs = zip(stems(words), stems(list(map(without_accents, words))), strict=True)
        return [(exact,) if exact == bare else (exact, bare) for exact, bare in pairs]

    def _document_terms(self, text: str) -> Iterable[str]:
        return self.terms(text) if text.isascii() else chain.from_iterable(self._spellings(text))

    def weights(self, documents: list[str]) -> tuple[list[str], csr_array]:
        """Return the terms of `documents`, and what each term (row) adds to each document's score."""
        import bm25s

        ids: dict[str, int] = {}
        rows = [[ids.setdefault(term, len(ids)) for term in self._document_terms(text)] for text in documents]
        if not ids:
            return [], csr_array((0, len(documents)), dtype=np.float32)
        index = bm25s.BM25(k1=self.options.k1, b=self.options.b)
        index.index((rows, ids), create_empty_token=False, show_progress=False)
        parts = tuple(index.scores[key] for key in ("data", "indices", "indptr"))
        return list(ids), csr_array(parts, (len(ids), len(documents)))

    def query_scores(self, queries: list[str], documents: list[str]) -> Iterator[np.ndarray]:
        terms, weights = self.weights(documents)
        rows = {term: row for row, term in enumerate(terms)}
        for query in queries:
            known = [(rows[term], share) for term, share in self.query_terms(query) if term in rows]
            shares = np.array([share for _, share in known], np.float32)
            yield shares @ weights[[row for row, _ in known]]
