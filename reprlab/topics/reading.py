"""Read the topics off a trained model. No model imports this, so a change here retrains none."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from reprlab.data.corpus import Corpus, Split
from reprlab.data.non_answers import repeated_hashes, set_aside, shaping_rows, wording_hash
from reprlab.metrics.retrieval import centred, unit_rows
from reprlab.models.base import Model
from reprlab.models.capabilities import Topics
from reprlab.topics import units
from reprlab.topics.group import Group
from reprlab.topics.naming import Phrases, propose_names
from reprlab.topics.readout import Readout, unassigned_counts
from reprlab.topics.tree import leaves_below, read_tree
from reprlab.topics.vectors import sentences_of, text_vectors, topic_vectors
from reprlab.topics.wording import TOP_WORDS

# The phrases that are tried as the name of a topic, and of a node that only another cut shows.
TRIED_NAMES, TRIED_FOR_OTHER_CUTS = 60, 10
# The most sentences by which the bars are set, and the most rows by which names are chosen.
SAMPLED_SENTENCES = 3000


def read_topics(model: Model, corpus: Corpus) -> Readout | None:
    """Return the topics of a `model` that was trained on `corpus`, or None if it has none to describe.

    They are described by the training rows alone, so that held-out rows can score them. Their sizes count
    all.
    """
    if not (model.traits.topics_from and isinstance(model, Topics) and model.schema.kind == "text"):
        return None
    train, is_tree = corpus.train, model.traits.topics_from == "clusters"
    if not is_tree and (len(train) < units.MIN_DOCUMENTS or model.schema.width <= TOP_WORDS):
        return None
    rows = shaping_rows(train.texts)
    rows = (
        rows
        if is_tree
        else rows[np.sort(np.random.default_rng(0).permutation(len(rows))[: units.MAX_DOCUMENTS])]
    )
    if not is_tree and len(rows) <= units.FEWEST_EXCITED:
        return None
    split = train.take(rows)
    vectors = np.asarray(topic_vectors(model, model.view_split(split)))
    read = units.read_components if model.traits.topics_from == "components" else units.read_units
    if not (readout := read_tree(model, split, vectors) if is_tree else read(vectors, split, model.schema)):
        return None
    groups = readout.tree.nodes if readout.tree else readout.topics
    below = leaves_below(readout.tree.merges) if readout.tree else list(np.arange(len(groups))[:, None])
    add_names_and_bars(model, readout, groups, below, split, centred(vectors, readout.centre))
    texts = list(chain.from_iterable(part.texts for part in corpus.splits.values()))
    readout.repeated, readout.training_texts = (
        repeated_hashes(list(map(wording_hash, texts))),
        train.fingerprint,
    )
    nearest, aside = nearest_directions(model, readout, texts)
    readout.unassigned, sizes = (
        unassigned_counts(aside[nearest < 0]),
        np.bincount(nearest + 1, minlength=len(readout.owners) + 1)[1:],
    )
    for group, directions in zip(groups, below, strict=True):
        group.typical, group.rows = rows[group.typical].tolist(), int(sizes[directions].sum())
    return replace(readout, topics=readout.tree.cut(len(readout.topics))[0]) if readout.tree else readout


def nearest_directions(model: Model, readout: Readout, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return each text's nearest direction or -1, and why it is set aside or ""."""
    each_alone = replace(readout, owners=np.arange(len(readout.owners)), lasting=None)
    each_alone.topics = [Group(0, [], {}, [])] * len(readout.owners)
    tags = each_alone.tag(model, texts, by_sentence=False)
    return tags.main, tags.aside


def add_names_and_bars(
    model: Model,
    readout: Readout,
    groups: Sequence[Group],
    below: Sequence[np.ndarray],
    split: Split,
    vectors: np.ndarray,
    *,
    needs_names: bool = True,
) -> None:
    """Give each of `groups` its possible names, and the bar from which a sentence touches it.

    The bar is the cosine that as many sentences reach as have the group for their nearest.

    Args:
        model: Reads the phrases and the sentences.
        readout: Has the directions.
        groups: Its topics, or the nodes of its tree.
        below: The directions of each group.
        split: The rows that describe them.
        vectors: Those rows' centred vectors.
        needs_names: Without it, they get only their bars.
    """
    encode, texts = partial(text_vectors, model, centre=readout.centre), split.texts
    weights = np.ones(len(readout.owners)) if readout.weights is None else readout.weights + 1e-6
    centres = np.asarray(unit_rows(np.array([weights[held] @ readout.directions[held] for held in below])))
    drawn = np.random.default_rng(0).permutation(len(texts))[:SAMPLED_SENTENCES]
    sampled = list(chain.from_iterable(sentences_of(texts[row]) for row in drawn))[:SAMPLED_SENTENCES]
    sentences = encode([text for text, why in zip(sampled, set_aside(sampled, ()), strict=True) if not why])
    sizes = np.bincount((sentences @ readout.directions.T).argmax(axis=1), minlength=len(weights))
    for group, held, cosines in zip(groups, below, np.sort(centres @ sentences.T), strict=True):
        group.bar = round(float(cosines[-count]), 4) if (count := sizes[held].sum()) else group.bar
    if not needs_names:
        return
    phrases, nearest = Phrases(texts, split.groups), (vectors @ readout.directions.T).argmax(axis=1)
    is_topic = [
        np.array_equal(np.sort(held), np.flatnonzero(readout.owners == readout.owners[held[0]]))
        for held in below
    ]
    members = [np.isin(nearest, held) for held in below]
    candidates = [
        phrases.distinctive(np.flatnonzero(rows), TRIED_NAMES if is_whole else TRIED_FOR_OTHER_CUTS)
        for rows, is_whole in zip(members, is_topic, strict=True)
    ]
    proposed = propose_names(
        phrases, candidates, [rows[drawn] for rows in members], is_topic, vectors[drawn], encode
    )
    for group, names in zip(groups, proposed, strict=True):
        group.names = names
