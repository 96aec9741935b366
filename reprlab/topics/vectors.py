"""Texts and their sentences as vectors in the space where a model's topics are directions."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from reprlab.data.corpus import Split
from reprlab.metrics.retrieval import centred
from reprlab.models.base import Model
from reprlab.models.capabilities import TopicSpace

# Of a longer text, this many are read, from its start to its end.
MOST_SENTENCES = 12
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n\s*\n|\n(?=\s*[^a-z\s])")


def topic_vectors(model: Model, items: Any) -> Any:
    """Return the vectors of `items` among which a model's topics are directions."""
    return model.topic_vectors(items) if isinstance(model, TopicSpace) else model.document_vectors(items)


def text_vectors(model: Model, texts: Sequence[str], centre: np.ndarray) -> np.ndarray:
    """Return the unit `topic_vectors` of cleaned `texts`, less a `centre`. Copies are read once."""
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    if not places:
        return np.zeros((0, len(centre)), np.float32)
    split = Split(model.schema.prepare(list(places)), {"id": list(places), "text": list(places)})
    return centred(topic_vectors(model, model.view_split(split)), centre)[[places[text] for text in texts]]


def sentences_of(text: str) -> list[str]:
    """Return the sentences of a `text`, or the text itself if it has none."""
    found = [sentence for part in _SENTENCE_END.split(text) if re.search(r"\w\w", sentence := part.strip())]
    places = np.unique(np.linspace(0, len(found) - 1, min(len(found), MOST_SENTENCES)).round()).astype(int)
    return [found[place] for place in places] if len(found) > 1 else [text]
