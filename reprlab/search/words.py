"""The words that are nearest to a word, and those that a model does not know."""

from collections.abc import Sequence

import numpy as np

from reprlab.data import stop_words
from reprlab.errors import InputError, suggest
from reprlab.models.base import Model
from reprlab.models.capabilities import WordVectors


def unknown_words(model: Model, query: str) -> list[str]:
    """Return the words of `query` that mean nothing to `model`, English stop words aside."""
    words = dict.fromkeys(model.schema.tokenize(query))
    return [word for word in words if word not in stop_words.ENGLISH and not model.knows_a_word_of(word)]


def nearest_words(
    model: Model, like: Sequence[str], unlike: Sequence[str] = (), n: int = 10
) -> list[tuple[str, float]]:
    """Return the words nearest to the sum of `like` less the sum of `unlike`, leaving those out."""
    vectors = _unit(model.require(WordVectors).word_vectors())
    added, taken = ([word_id(model, word) for word in words] for words in (like, unlike))
    for word in added + taken:
        if not vectors[word].any():
            raise InputError(f"The model has no vector for {model.schema.vocabulary[word]!r}.")
    scores = vectors @ _unit((vectors[added].sum(0) - vectors[taken].sum(0))[None])[0]
    scores[added + taken] = scores[~vectors.any(axis=1)] = -np.inf
    return [(model.schema.vocabulary[word], score) for word, score in _best(scores, n) if score > -np.inf]


def word_id(model: Model, word: str) -> int:
    """Return the id of a `word` as it is typed, or else as the model's tokeniser would spell it."""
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
