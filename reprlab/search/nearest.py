"""The nearest documents and words, by cosine."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from reprlab import cache
from reprlab.data import stop_words
from reprlab.errors import InputError, suggest
from reprlab.metrics.retrieval import cosines, unit_rows
from reprlab.models.base import Model
from reprlab.models.capabilities import WordVectors
from reprlab.progress import progress
from reprlab.search.index import Index

BLOCK_TEXTS = 16_384


def search(
    model: Model, queries: Sequence[str], texts: Sequence[str], n: int = 10, identity: str | None = None
) -> list[list[tuple[int, float]]]:
    """Find the texts that are nearest to each query.

    Args:
        model: A model of text.
        queries: What to search for. One with no known word finds nothing.
        texts: What to search in.
        n: How many to find for each query.
        identity: A hash of the model. With it, the texts' index is cached for the next search.

    Returns:
        For each query, places in `texts` and their cosines, best first.
    """
    if model.schema.kind != "text":
        raise InputError(f"The model {model.name} was not trained on text.")
    if not len(texts) or not len(queries):
        return [[] for _ in queries]
    targets = unit_rows(model.encode_inputs(list(queries)))
    if isinstance(targets, np.ndarray):
        places, scores = _index(model, list(texts), identity).search(targets, n)
        found = [
            [(int(p), float(s)) for p, s in zip(*hits, strict=True) if p >= 0]
            for hits in zip(places, scores, strict=True)
        ]
    else:  # counting words is about as fast as reading them back
        by_word = csr_array(unit_rows(model.encode_inputs(list(texts))).T)
        found = [_best(cosines(targets[[row]], by_word)[0], n) for row in range(len(queries))]
    return [hits if model.knows_a_word_of(query) else [] for query, hits in zip(queries, found, strict=True)]


def _index(model: Model, texts: list[str], identity: str | None) -> Index:
    key = ["index", identity, texts]
    if identity and (kept := cache.file_of(key)) and (index := Index.open(kept)):
        return index
    blocks = progress(range(0, len(texts), BLOCK_TEXTS), "encoding", delay=2)
    rows = np.concatenate(
        [unit_rows(model.encode_known(texts[start : start + BLOCK_TEXTS])) for start in blocks]
    )
    if not identity:
        return Index(rows)
    cache.keep_file(key, (index := Index.build(rows)).save)
    return index


def unknown_words(model: Model, query: str) -> list[str]:
    """Return the words of `query` that mean nothing to `model`, English stop words aside."""
    words = dict.fromkeys(model.schema.tokenize(query))
    return [word for word in words if word not in stop_words.ENGLISH and not model.knows_a_word_of(word)]


def nearest_words(
    model: Model, like: Sequence[str], unlike: Sequence[str] = (), n: int = 10
) -> list[tuple[str, float]]:
    """The words nearest to the sum of `like` less the sum of `unlike`, leaving those out."""
    vectors = _unit(model.require(WordVectors).word_vectors())
    added, taken = ([word_id(model, word) for word in words] for words in (like, unlike))
    for word in added + taken:
        if not vectors[word].any():
            raise InputError(f"The model has no vector for {model.schema.vocabulary[word]!r}.")
    scores = vectors @ _unit((vectors[added].sum(0) - vectors[taken].sum(0))[None])[0]
    scores[added + taken] = scores[~vectors.any(axis=1)] = -np.inf
    return [(model.schema.vocabulary[word], score) for word, score in _best(scores, n) if score > -np.inf]


def word_id(model: Model, word: str) -> int:
    """As typed, or as the model's tokeniser would spell it."""
    ids = model.schema.word_ids
    if word not in ids and len(tokens := model.schema.tokenize(word)) == 1:
        word = tokens[0]
    if word not in ids:
        raise InputError(f"{word!r:.80} is not in the model's vocabulary. {suggest(word, ids)}")
    return ids[word]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)


def _best(scores: np.ndarray, n: int) -> list[tuple[int, float]]:
    return [(int(place), float(scores[place])) for place in np.argsort(-scores, kind="stable")[:n]]
