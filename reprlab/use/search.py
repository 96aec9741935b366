"""The nearest documents and words, by cosine."""

from collections.abc import Sequence

import numpy as np

from reprlab.errors import InputError, suggest
from reprlab.models.base import Model
from reprlab.models.capabilities import WordVectors
from reprlab.use.export import encode_blocks


def nearest_documents(model: Model, query: str, texts: Sequence[str], n: int = 10) -> list[tuple[int, float]]:
    """Places in `texts` and their cosines, best first."""
    if model.schema.kind != "text":
        raise InputError(f"The model {model.name} was not trained on text.")
    if not model.knows_a_word_of(query):
        raise InputError(f"The model knows no word of the query {query!r:.80}.")
    target = _unit(model.encode([query]))[0]
    return _best(np.concatenate([_unit(vectors) @ target for _, vectors in encode_blocks(model, texts)]), n)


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
