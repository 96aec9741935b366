"""A model's topics as a person reads them, and the rule that gives a new text its topic."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors.numpy import load_file, save

from reprlab.data.non_answers import set_aside
from reprlab.errors import InputError
from reprlab.files import read_versioned, write_json
from reprlab.metrics.hierarchy import best_by_owner, topics_at
from reprlab.metrics.retrieval import centred, unit_rows
from reprlab.models.base import Model
from reprlab.progress import progress
from reprlab.topics import wording
from reprlab.topics.group import Group
from reprlab.topics.naming import distinct_names
from reprlab.topics.terms import Terms
from reprlab.topics.vectors import sentences_of, text_vectors, topic_vectors

if TYPE_CHECKING:
    import pandas as pd

    from reprlab.data.corpus import Corpus

FORMAT_VERSION = 3
NO_TOPIC, NO_TOPIC_NAME = -1, "(none)"
# A text touches a topic if this share of its sentences do.
LEAST_SENTENCES = 0.2
BLOCK_ROWS = 4096


@dataclass(frozen=True)
class Tags:
    """The topics of some texts. A topic is given by its place among the readout's."""

    # Each text's main topic, or NO_TOPIC; its cosine with that; and why it was set aside, or "".
    main: np.ndarray
    strength: np.ndarray
    aside: np.ndarray
    # Its cosine with the centre of its main topic.
    typicality: np.ndarray
    # Whether each text touches each topic. It always touches its main one.
    touched: np.ndarray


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
    # How many rows lie nearest to each direction.
    weights: np.ndarray | None = None
    # The hashes of the texts that the corpus repeats, and its rows without a topic, by the reason.
    repeated: list[int] = field(default_factory=list)
    unassigned: dict[str, int] = field(default_factory=dict)
    # Of themes that last: each one's `topic` number, its `name`, and whether it is `new`. A direction whose
    # owner is not among them belongs to a theme that was dropped.
    lasting: list[dict[str, Any]] | None = None

    @property
    def numbers(self) -> list[int]:
        """The number that each topic is known by."""
        return [theme["topic"] for theme in self.lasting] if self.lasting else list(range(len(self.topics)))

    @property
    def names(self) -> list[str]:
        """The name of each topic."""
        return [theme["name"] for theme in self.lasting] if self.lasting else distinct_names(self.topics)

    @property
    def centres(self) -> np.ndarray:
        """The mean direction of each topic."""
        weights = np.ones(len(self.owners)) if self.weights is None else self.weights + 1e-6
        shares = (self.owners == np.arange(len(self.topics))[:, None]) * weights.astype(np.float32)
        return np.asarray(unit_rows(shares @ self.directions))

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
        if self.lasting:
            raise InputError(f"These are {len(self.topics)} lasting themes, which have no other cut.")
        if self.tree:
            topics, owners = self.tree.cut(count)
            return replace(self, topics=topics, owners=owners)
        chosen = np.sort(
            (self.preferred or np.argsort([-t.size for t in self.topics], kind="stable"))[:count]
        )
        topics, directions = [self.topics[t] for t in chosen], self.directions[chosen]
        return replace(
            self,
            topics=topics,
            directions=directions,
            owners=np.arange(len(chosen)),
            preferred=None,
            weights=None,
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

        topics = self.topics
        if corpus is not None:
            if not self.is_of(corpus):
                raise InputError(
                    "corpus: the model was trained on other texts, so it has no typical ones here."
                )
            ids, texts = corpus.train.ids, corpus.train.written
            topics = [topic.quoting(ids, texts) for topic in topics]
        sizes = np.array([topic.size if topic.rows is None else topic.rows for topic in topics])
        columns = {
            "topic": self.numbers,
            "name": self.names,
            "size": sizes,
            "share": sizes / max(1, sizes.sum() + self.unassigned.get(NO_TOPIC_NAME, 0)),
            "words": [", ".join(topic.phrases(words)) for topic in topics],
            "documents": [[text for _, text in topic.documents] for topic in topics],
        }
        if self.lasting:
            columns["new"] = [theme["new"] for theme in self.lasting]
        return pd.DataFrame(columns).sort_values("size", ascending=False, kind="stable", ignore_index=True)

    def nearest(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the nearest direction to each of `vectors`, or -1 if none is near enough; and the cosine."""
        cosines = vectors @ self.directions.T
        strength = cosines.max(axis=1)
        return np.where(strength >= self.threshold, cosines.argmax(axis=1), -1), strength

    def tag(self, model: Model, texts: list[str], *, by_sentence: bool = True) -> Tags:
        """Return the topics of `texts`. Without `by_sentence`, each touches only its main one."""
        texts, count, centres = model.schema.read(texts), len(self.topics), self.centres
        aside, bars = set_aside(texts, self.repeated), np.array([topic.bar for topic in self.topics])
        main, strength, typicality = np.full(len(texts), NO_TOPIC), np.zeros(len(texts)), np.zeros(len(texts))
        touched = np.zeros((len(texts), count), bool)
        readable = np.flatnonzero(
            [not why and model.knows_a_word_of(text) for why, text in zip(aside, texts, strict=True)]
        )
        for start in progress(range(0, len(readable), BLOCK_ROWS), "reading", delay=2):
            rows = readable[start : start + BLOCK_ROWS]
            vectors = text_vectors(model, [texts[row] for row in rows], self.centre)
            direction, strength[rows] = self.nearest(vectors)
            main[rows] = np.where(
                (direction >= 0) & (self.owners[direction] < count), self.owners[direction], NO_TOPIC
            )
            typicality[rows] = np.vecdot(vectors, centres[main[rows]])
            if by_sentence:
                touched[rows] = vectors @ centres.T >= bars
                several = {row: found for row in rows if len(found := sentences_of(texts[row])) > 1}
                hits = text_vectors(model, list(chain(*several.values())), self.centre) @ centres.T >= bars
                for row, block in zip(
                    several, np.split(hits, np.cumsum(list(map(len, several.values())))), strict=False
                ):
                    touched[row] = block.mean(axis=0) >= LEAST_SENTENCES
        return Tags(main, strength, aside, typicality, touched | (main[:, None] == np.arange(count)))

    def tagged_table(self, tags: Tags) -> pd.DataFrame:
        """Return each tagged text's main `topic`, with its `name` and `strength`, and all its `themes`."""
        import pandas as pd

        names = np.array([*self.names, NO_TOPIC_NAME], object)
        ordered = (
            sorted(np.flatnonzero(row), key=lambda t: t != main)
            for row, main in zip(tags.touched, tags.main, strict=True)
        )
        return pd.DataFrame(
            {
                "topic": np.array([*self.numbers, NO_TOPIC])[tags.main],
                "name": np.where(tags.aside == "", names[tags.main], tags.aside),
                "strength": tags.strength.round(4),
                "themes": [" | ".join(names[topics]) if topics else "" for topics in ordered],
            }
        )

    def assign(self, model: Model, texts: list[str]) -> pd.DataFrame:
        """Return the `tagged_table` of `texts`."""
        return self.tagged_table(self.tag(model, texts))

    def counted(self, model: Model, texts: list[str]) -> Readout:
        """Return it with the sizes that its topics have among `texts`."""
        tags = self.tag(model, texts, by_sentence=False)
        sizes = np.bincount(tags.main + 1, minlength=len(self.topics) + 1)[1:].tolist()
        topics = [replace(topic, rows=size) for topic, size in zip(self.topics, sizes, strict=True)]
        return replace(self, topics=topics, unassigned=unassigned_counts(tags.aside[tags.main < 0]))

    def save(self, folder: Path) -> None:
        """Write it into a saved model's `folder`."""
        header = {name: getattr(self, name) for name in _STORED_FACTS}
        header["topics"] = [topic.stored() for topic in self.topics]
        arrays = {"centre": self.centre, "directions": self.directions, "owners": self.owners}
        arrays |= {} if self.weights is None else {"weights": self.weights}
        if self.tree:
            header["nodes"] = [node.stored() for node in self.tree.nodes]
            arrays["ties"] = self.tree.ties
        write_json(folder / "topics.json", {"format_version": FORMAT_VERSION, **header})
        (folder / "topics.safetensors").write_bytes(
            save({k: np.ascontiguousarray(a) for k, a in arrays.items()})
        )


_STORED_FACTS = ("threshold", "preferred", "training_texts", "repeated", "unassigned", "lasting")


def unassigned_counts(reasons: Iterable[str]) -> dict[str, int]:
    """Count rows without a topic by the `reasons` for which they were set aside. "" means that none fits."""
    return dict(sorted(Counter(reason or NO_TOPIC_NAME for reason in reasons).items()))


def readout_of(model: Model) -> Readout | None:
    """Return the topics that were read off a `model`, if any were."""
    return model.readout if isinstance(model.readout, Readout) else None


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
    facts = {name: header[name] for name in _STORED_FACTS if name in header}
    facts |= {name: arrays.get(name) for name in ("centre", "directions", "owners", "weights")}
    model.readout = Readout(topics, tree=tree, **facts)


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
