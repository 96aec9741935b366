"""A model's topics as a person reads them, and the rule that gives a new text its topic."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors.numpy import load_file, save

from reprlab.data.words import is_unspaced
from reprlab.errors import InputError
from reprlab.files import read_versioned, write_json
from reprlab.metrics.hierarchy import best_by_owner, topics_at
from reprlab.metrics.retrieval import centred
from reprlab.models.capabilities import TopicSpace
from reprlab.topics import wording
from reprlab.topics.terms import Terms

if TYPE_CHECKING:
    import pandas as pd

    from reprlab.data.corpus import Corpus
from reprlab.models.base import Model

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
        cls,
        words: list[str],
        members: np.ndarray,
        ids: Sequence[str],
        texts: Sequence[str],
        groups: np.ndarray,
    ) -> Group:
        """Return the group of these `members`, most typical first, which index the split's three columns."""
        spread = members[:: max(1, len(members) // READ_TEXTS)][:READ_TEXTS]
        distinct: dict[str, int] = {}
        for row in members[:20].tolist():
            distinct.setdefault(texts[row][:SHOWN_CHARACTERS], row)
        typical = list(distinct.values())[:TYPICAL_DOCUMENTS]
        usage = wording.usage(words, [texts[row] for row in spread], groups[spread])
        return cls(len(members), words, *usage, typical).quoting(ids, texts)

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
        """Return its leading words and phrases, without a second form of the same word."""
        parts: list[str] = []
        for phrase in self.phrases(wording.TOP_WORDS):
            stems = {word.lower()[:5].rstrip("s") for part in parts for word in part.split()}
            if any(word.lower()[:5].rstrip("s") not in stems for word in phrase.split()):
                parts.append(phrase)
        return ("、" if all(map(is_unspaced, parts)) else ", ").join(parts[:NAME_PARTS])


@dataclass
class TopicTree:
    """Small clusters, merged two at a time. The clusters are the first `nodes`, and each merge adds one."""

    nodes: list[Group]
    merges: np.ndarray
    # For each node, the NPMI of each two of its words.
    ties: np.ndarray

    def cut(self, count: int) -> tuple[list[Group], np.ndarray]:
        """Return that many topics, largest first, and the topic of each small cluster."""
        if count > (most := len(self.merges) + 1):
            raise InputError(f"This model has at most {most} topics. For more, train it with a higher count.")
        chosen, owners = topics_at(self.merges, np.array([node.size for node in self.nodes[:most]]), count)
        words = in_reading_order([self.nodes[n].words for n in chosen], self.ties[chosen].astype(np.float32))
        return [replace(self.nodes[n], words=top) for n, top in zip(chosen, words, strict=True)], owners


@dataclass
class Readout:
    """A model's topics.

    Each has one or more directions among the model's vectors. A text belongs to the topic of the direction
    that is nearest to its own vector.
    """

    topics: list[Group]
    # Is subtracted from a text's unit vector before that is compared with the directions.
    centre: np.ndarray
    directions: np.ndarray
    # The topic of each direction.
    owners: np.ndarray
    # A text whose cosine with every direction is lower fits no topic.
    threshold: float
    # For a model with more topics than a reader wants, their numbers, best first.
    preferred: list[int] | None = None
    # For a model whose topics can be merged and split.
    tree: TopicTree | None = None
    # The fingerprint of the training split whose rows the topics name.
    training_texts: str | None = None

    def words(self, count: int) -> list[list[str]]:
        """Return each topic's first `count` words, in lower case if the vocabulary is."""
        return [[_folded(word, topic.spellings) for word in topic.words[:count]] for topic in self.topics]

    @property
    def most_topics(self) -> int:
        """Return the largest number of topics that `at` can give."""
        return len(self.directions if self.tree else self.topics)

    def at(self, count: int | None) -> Readout:
        """Return that many topics: a cut of the tree, or else the best or largest ones, in their order."""
        if count is None or count == len(self.topics):
            return self
        if count < 1:
            raise InputError("Ask for at least one topic.")
        if self.tree:
            topics, owners = self.tree.cut(count)
            return replace(self, topics=topics, owners=owners)
        chosen = np.sort(
            (self.preferred or np.argsort([-t.size for t in self.topics], kind="stable"))[:count]
        )
        topics, directions = [self.topics[t] for t in chosen], self.directions[chosen]
        return replace(
            self, topics=topics, directions=directions, owners=np.arange(len(chosen)), preferred=None
        )

    def strengths(self, model: Model, items: Any) -> np.ndarray:
        """Return the cosine of each of `items`, as their `model` reads them, with each topic."""
        return best_by_owner(
            centred(topic_vectors(model, items), self.centre) @ self.directions.T, self.owners
        )

    def is_of(self, corpus: Corpus) -> bool:
        """Return whether the rows that its topics name are those of `corpus`."""
        return self.training_texts in (None, corpus.train.fingerprint)

    def table(self, words: int, corpus: Corpus | None) -> pd.DataFrame:
        """Return a row per topic, with that many `words`, and its typical documents out of `corpus`."""
        import pandas as pd

        topics, total = self.topics, max(1, sum(topic.size for topic in self.topics))
        if corpus is not None:
            if not self.is_of(corpus):
                raise InputError(
                    "corpus: the model was trained on other texts, so it has no typical ones here."
                )
            ids, texts = corpus.train.ids, corpus.train.written
            topics = [topic.quoting(ids, texts) for topic in topics]
        rows = []
        for number, topic in enumerate(topics):
            phrases, documents = ", ".join(topic.phrases(words)), [text for _, text in topic.documents]
            rows.append((number, topic.name, topic.size, topic.size / total, phrases, documents))
        return pd.DataFrame(rows, columns=["topic", "name", "size", "share", "words", "documents"])

    def assign(self, model: Model, texts: list[str]) -> pd.DataFrame:
        """Return the topic of each of `texts`, or -1 if none fits or `model` knows none of its words."""
        import pandas as pd

        known = np.array([model.knows_a_word_of(text) for text in texts], bool)
        strengths = self.strengths(model, model.view_inputs(texts))
        best = strengths.max(axis=1, initial=-1) * known
        numbers = np.where((best >= self.threshold) & known, strengths.argmax(axis=1), NO_TOPIC)
        names = np.array([*(topic.name for topic in self.topics), NO_TOPIC_NAME], object)
        return pd.DataFrame(
            {"topic": numbers, "name": names[numbers], "strength": best.astype(float).round(4)}
        )

    def save(self, folder: Path) -> None:
        """Write it into a saved model's `folder`."""
        header = {name: getattr(self, name) for name in ("threshold", "preferred", "training_texts")}
        header["topics"] = [topic.stored() for topic in self.topics]
        arrays = {"centre": self.centre, "directions": self.directions, "owners": self.owners}
        if self.tree:
            header["nodes"] = [node.stored() for node in self.tree.nodes]
            arrays["ties"] = self.tree.ties
        write_json(folder / "topics.json", {"format_version": FORMAT_VERSION, **header})
        (folder / "topics.safetensors").write_bytes(
            save({k: np.ascontiguousarray(a) for k, a in arrays.items()})
        )


def readout_of(model: Model) -> Readout | None:
    """Return the topics that were read off a `model`, if any were."""
    return model.readout if isinstance(model.readout, Readout) else None


def topic_vectors(model: Model, items: Any) -> Any:
    """Return the vectors of `items` among which a model's topics are directions."""
    return model.topic_vectors(items) if isinstance(model, TopicSpace) else model.document_vectors(items)


def restore_readout(model: Model, folder: Path) -> None:
    """Give a `model` the topics that were saved in its `folder`, if there are any."""
    if not (folder / "topics.json").exists():
        return
    header = read_versioned(folder / "topics.json", "saved model", FORMAT_VERSION)
    arrays = load_file(folder / "topics.safetensors")
    if "nodes.json" in model.attachments:  # format 1 kept the tree's words in the model, and its cut here
        header["nodes"] = json.loads(model.attachments.pop("nodes.json"))
        arrays["ties"] = model.arrays.pop("ties")
        model.arrays["owners"] = arrays["owners"]
    topics, nodes = ([Group(**group) for group in header.get(key, [])] for key in ("topics", "nodes"))
    tree = TopicTree(nodes, model.arrays["merges"], arrays["ties"]) if nodes else None
    model.readout = Readout(
        topics, arrays["centre"], arrays["directions"], arrays["owners"], header["threshold"],
        header["preferred"], tree, header.get("training_texts"),
    )  # fmt: skip


def quotations(rows: list[int], ids: Sequence[str], texts: Sequence[str]) -> list[list[str]]:
    """Return the id and the start of the text of each of these `rows`."""
    return [[ids[row], texts[row][:SHOWN_CHARACTERS]] for row in rows]


def in_reading_order(candidates: Sequence[list[str]], ties: Iterable[np.ndarray]) -> list[list[str]]:
    """Put each topic's most coherent `candidates` first, by their `ties`, and avoid earlier topics' words."""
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
    """Return a word of the vocabulary in lower case. The vocabulary is case-folded, as in `strasse`."""
    usual = spellings.get(word, word).lower()
    return usual if usual.casefold() == word else word
