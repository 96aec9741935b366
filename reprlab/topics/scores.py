"""Score topics on documents that their model has not seen."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from reprlab.data.packed import Packed
from reprlab.data.schema import Schema
from reprlab.data.words import looks_unsegmented
from reprlab.topics.terms import document_npmi, presence_in


def score_topics(
    topics: Sequence[Sequence[str]], texts: Sequence[str], schema: Schema, length: int = 10
) -> dict[str, float]:
    """Score topics on held-out texts.

    Args:
        topics: Each topic's words, best first.
        texts: The held-out texts.
        schema: Gives the tokeniser.
        length: How many words each topic should have. A missing or repeated word scores 0 with every other.

    Returns:
        `topic_npmi`, `topic_distinctness`, `topic_coverage`, and their product, `topic_quality`.
    """
    lists = [list(dict.fromkeys(topic[:length])) for topic in topics]
    places = {word: place for place, word in enumerate(dict.fromkeys(chain.from_iterable(lists)))}
    presence = presence_in(texts, list(places), schema)
    by_word = presence.T.tocsr()
    rows = (by_word[[places[word] for word in topic]] for topic in lists if topic)
    total = sum(document_npmi((own @ own.T).toarray(), len(texts)).sum() for own in rows)
    npmi = float(total) / (len(lists) * length * (length - 1))
    distinct, covered = len(places) / (len(lists) * length), float(np.mean(presence.sum(axis=1) > 0))
    return {
        "topic_quality": max(0.0, npmi) * distinct * covered,
        "topic_npmi": npmi,
        "topic_distinctness": distinct,
        "topic_coverage": covered,
    }


def halves(text: str) -> tuple[str, str]:
    """Cut `text` in the middle: between words, or between characters if it has hardly any spaces."""
    words = text.split()
    if looks_unsegmented(text) and len(text) > 10 * len(words):
        return text[: len(text) // 2], text[len(text) // 2 :]
    return " ".join(words[: (len(words) + 1) // 2]), " ".join(words[(len(words) + 1) // 2 :])


def completion_gains(
    train: Packed, train_topics: np.ndarray, endings: Packed, topics: np.ndarray, width: int
) -> np.ndarray:
    """Measure how much knowing a text's topic helps to predict words that played no part in choosing it.

    Args:
        train: The training documents.
        train_topics: The topic of each. A topic predicts an equal mix of its words and the corpus's.
        endings: The second half of each held-out text.
        topics: The topic that the model gives its first half.
        width: The size of the vocabulary.

    Returns:
        For each text, the nats a word that its topic gains over the corpus; NaN without a known word.
    """
    train, endings = train.capped("sets"), endings.capped("sets")
    counts = np.zeros((max(train_topics.max(), topics.max()) + 1, width))
    np.add.at(counts, (train_topics[train.owners], train.tokens), 1)
    overall = (counts.sum(axis=0) + 1) / (counts.sum() + width)
    own = (counts + overall) / (counts.sum(axis=1, keepdims=True) + 1)
    gains = np.log((own / overall + 1) / 2)[topics[endings.owners], endings.tokens]
    return np.bincount(endings.owners, gains, len(endings)) / np.where(
        endings.lengths, endings.lengths, np.nan
    )
