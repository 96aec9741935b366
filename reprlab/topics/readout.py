"""A model's topics as a person reads them, and the rule that gives a new text its topic."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors.numpy import load_file, save

from reprlab.data.words import is_unspaced
from reprlab.files import read_versioned, write_json
from reprlab.metrics.retrieval import unit_rows
from reprlab.topics import wording
from reprlab.topics.terms import Terms

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 2
NO_TOPIC, NO_TOPIC_NAME = -1, "(none)"
NAME_PARTS = 3
TYPICAL_DOCUMENTS, SHOWN_CHARACTERS = 3, 300
# How many of a group's texts are read for its spellings and phrases.
READ_TEXTS = 60


@dataclass
class Group:
    """Some training documents, and what describes them."""

    size: int
    # Words of the vocabulary, in the order to show them.
    words: list[str]
    spellings: dict[str, str]
    pairs: list[list[str]]
    # The numbers of its most typical rows in the training split.
    typical: list[int] = field(default_factory=list)
    # The id and the start of the text of each of those. They are never saved, though format 1 did save them.
    documents: list[list[str]] = field(default_factory=list)

    @classmethod
    def describe(
        cls, words: list[str], members: np.ndarray, ids: Sequence[str], texts: Sequence[str]
    ) -> Group:
        """Return the group of these `members`, most typical first, which index `ids` and `texts`."""
        spread = members[:: max(1, len(members) // READ_TEXTS)][:READ_TEXTS]
        distinct: dict[str, int] = {}
        for row in members[:20].tolist():
            distinct.setdefault(texts[row][:SHOWN_CHARACTERS], row)
        typical = list(distinct.values())[:TYPICAL_DOCUMENTS]
        group = cls(len(members), words, *wording.usage(words, (texts[row] for row in spread)), typical)
        return group.quoting(ids, texts)

    def quoting(self, ids: Sequence[str], texts: Sequence[str]) -> Group:
        """Return the group with its typical documents, out of the `ids` and `texts` of the training split."""
        return replace(self, documents=quotations(self.typical, ids, texts) or self.documents)

    def stored(self) -> dict[str, Any]:
        """Return what may be saved of it, which is all but the documents' text."""
        return {key: value for key, value in vars(self).items() if key != "documents"}

    def __getstate__(self) -> dict[str, Any]:
        return self.stored() | {"documents": []}  # scikit-learn's users pickle their pipelines

    def phrases(self, count: int) -> list[str]:
        """Return its first `count` words as the corpus writes them, joined where they form a phrase."""
        return wording.as_phrases(self.words[:count], self.spellings, self.pairs)

    @property
    def name(self) -> str:
        """Its leading words and phrases, without a second form of the same word."""
        parts: list[str] = []
        for phrase in self.phrases(wording.TOP_WORDS):
            stems = {word.lower()[:5].rstrip("s") for part in parts for word in part.split()}
            if any(word.lower()[:5].rstrip("s") not in stems for word in phrase.split()):
                parts.append(phrase)
        return ("、" if all(map(is_unspaced, parts)) else ", ").join(parts[:NAME_PARTS])


@dataclass
class Readout:
    """Topics, and directions among the model's vectors. A text's topic is that of its nearest direction."""

    topics: list[Group]
    # Taken off a unit vector first.
    centre: np.ndarray
    directions: np.ndarray
    # The topic of each direction.
    owners: np.ndarray
    # A text whose cosine with every direction is lower fits no topic.
    threshold: float
    # For a model with more topics than a reader wants, their numbers, best first.
    preferred: list[int] | None = None

    def words(self, count: int) -> list[list[str]]:
        """Return each topic's first `count` words, in lower case if the vocabulary is."""
        return [[_folded(word, topic.spellings) for word in topic.words[:count]] for topic in self.topics]

    def strengths(self, vectors: Any) -> np.ndarray:
        """Return the cosine of each of `vectors` with each topic."""
        cosines = centred(vectors, self.centre) @ self.directions.T
        order = np.argsort(self.owners, kind="stable")
        return np.maximum.reduceat(
            cosines[:, order], np.unique(self.owners[order], return_index=True)[1], axis=1
        )

    def table(self, words: int = wording.TOP_WORDS) -> pd.DataFrame:
        """Return a row per topic, with that many `words`."""
        import pandas as pd

        total = max(1, sum(topic.size for topic in self.topics))
        rows = [
            (
                number,
                t.name,
                t.size,
                t.size / total,
                ", ".join(t.phrases(words)),
                [text for _, text in t.documents],
            )
            for number, t in enumerate(self.topics)
        ]
        return pd.DataFrame(rows, columns=["topic", "name", "size", "share", "words", "documents"])

    def assign(self, vectors: Any, known: np.ndarray) -> pd.DataFrame:
        """Return the topic of each of `vectors`. One that is not `known`, or that fits none, gets -1."""
        import pandas as pd

        strengths = self.strengths(vectors)
        best = strengths.max(axis=1, initial=-1) * known
        numbers = np.where((best >= self.threshold) & known, strengths.argmax(axis=1), NO_TOPIC)
        names = np.array([*(topic.name for topic in self.topics), NO_TOPIC_NAME], object)
        return pd.DataFrame(
            {"topic": numbers, "name": names[numbers], "strength": best.astype(float).round(4)}
        )

    def fewer(self, count: int) -> Readout:
        """Return the `count` best topics, or else the largest, in their present order."""
        ranked = self.preferred or sorted(range(len(self.topics)), key=lambda t: -self.topics[t].size)
        kept = np.sort(ranked[:count])
        chosen = np.isin(self.owners, kept)
        owners = np.searchsorted(kept, self.owners[chosen])
        return Readout(
            [self.topics[t] for t in kept], self.centre, self.directions[chosen], owners, self.threshold
        )

    def save(self, folder: Path) -> None:
        """Write it into a saved model's `folder`."""
        topics = [topic.stored() for topic in self.topics]
        header = {"topics": topics, "threshold": self.threshold, "preferred": self.preferred}
        write_json(folder / "topics.json", {"format_version": FORMAT_VERSION, **header})
        arrays = {
            name: np.ascontiguousarray(getattr(self, name)) for name in ("centre", "directions", "owners")
        }
        (folder / "topics.safetensors").write_bytes(save(arrays))

    @classmethod
    def load(cls, folder: Path) -> Readout | None:
        """Open the one in a saved model's `folder`, if it has one."""
        if not (folder / "topics.json").exists():
            return None
        header = read_versioned(folder / "topics.json", "saved model", FORMAT_VERSION)
        arrays = load_file(folder / "topics.safetensors")
        topics = [Group(**topic) for topic in header["topics"]]
        return cls(
            topics,
            arrays["centre"],
            arrays["directions"],
            arrays["owners"],
            header["threshold"],
            header["preferred"],
        )


def quotations(rows: list[int], ids: Sequence[str], texts: Sequence[str]) -> list[list[str]]:
    """Return the id and the start of the text of each of these `rows`."""
    return [[ids[row], texts[row][:SHOWN_CHARACTERS]] for row in rows]


def centred(vectors: Any, centre: np.ndarray) -> np.ndarray:
    """Return dense `vectors` at unit length, less `centre`, and at unit length again."""
    return np.asarray(unit_rows(unit_rows(vectors) - centre))


def in_reading_order(candidates: Sequence[list[str]], ties: Iterable[np.ndarray]) -> list[list[str]]:
    """Order each topic's `candidates` by their `ties`, so that later topics avoid the words of
    earlier ones.
    """
    shown, ordered = Counter[str](), []
    for words, matrix in zip(candidates, ties, strict=True):
        order = wording.coherent_order(
            matrix[: len(words), : len(words)], np.array([shown[w] for w in words])
        )
        ordered.append([words[place] for place in order])
        shown.update(ordered[-1][: wording.TOP_WORDS])
    return ordered


def picked(candidates: Sequence[list[str]], terms: Terms) -> list[list[str]]:
    """Put each topic's `candidates` in reading order, as our own topics are, by their ties in `terms`."""
    places = {word: place for place, word in enumerate(terms.words)}
    usable = [[word for word in words if word in places][: wording.CANDIDATES] for words in candidates]
    ties = [terms.ties(np.array([places[word] for word in words], int)) for words in usable]
    return [
        first + [word for word in words if word not in first]
        for first, words in zip(in_reading_order(usable, ties), candidates, strict=True)
    ]


def _folded(word: str, spellings: dict[str, str]) -> str:
    """Folding turns ß into ss, and changes a final sigma, which a reader should not see."""
    usual = spellings.get(word, word).lower()
    return usual if usual.casefold() == word else word
