"""Score lists of words on documents that their model has not seen."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from reprlab.data.schema import Schema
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
