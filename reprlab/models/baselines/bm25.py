"""BM25 (Robertson and Zaragoza 2009) in Lucene's form, by the bm25s library."""

from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, NoReturn

import numpy as np
from pydantic import Field, NonNegativeFloat

from reprlab.data import stop_words
from reprlab.data.corpus import TrainingData
from reprlab.errors import InputError
from reprlab.models.base import Context, Model
from reprlab.models.registry import register
from reprlab.options import Options


class Bm25Options(Options):
    # How soon a word's repeats stop counting, and how much a document's length counts against it.
    k1: NonNegativeFloat = 1.5
    b: Annotated[float, Field(ge=0, le=1)] = 0.75
    # Drop English stop words, and cut the others to Porter's stems.
    english: bool = True


@register("bm25")
class Bm25(Model):
    """Ranks documents for a query by their words, with no limit on the vocabulary. It has no vectors."""

    options: Bm25Options
    baseline = "BM25"
    reads = "text"
    encodes = "nothing"
    needs = ("query",)

    def fit(self, data: TrainingData, context: Context) -> None:
        """Learn nothing: as in a search engine, the statistics are those of the documents being searched."""

    def document_vectors(self, items: Any) -> NoReturn:
        raise InputError("bm25 ranks documents for a query, and has no document vectors.")

    def query_scores(self, queries: list[str], documents: list[str]) -> Iterator[np.ndarray]:
        import bm25s
        from gensim.parsing.porter import PorterStemmer

        english = self.options.english
        stem, stops = (cache(PorterStemmer().stem), stop_words.ENGLISH) if english else (str, frozenset())

        def terms(text: str) -> list[str]:
            return [stem(word) for word in self.schema.tokenize(text) if word not in stops]

        index, tokenised = bm25s.BM25(k1=self.options.k1, b=self.options.b), list(map(terms, documents))
        if indexed := any(tokenised):
            index.index(tokenised, show_progress=False)
        for words in map(terms, queries):
            yield index.get_scores(words) if indexed and words else np.zeros(len(documents), np.float32)
