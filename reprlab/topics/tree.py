"""Describe every node of a tree of clusters, so that it can be cut at any level without the corpus."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from reprlab.data.corpus import Split
from reprlab.topics import wording
from reprlab.topics.group import Group
from reprlab.topics.readout import Readout, TopicTree
from reprlab.topics.terms import Terms


def read_tree(model: Any, train: Split, vectors: np.ndarray) -> Readout:
    """Return the topics of a `model` that has clustered the `vectors` of `train`, at its own number."""
    centres, merges = model.arrays["centres"], model.arrays["merges"]
    cosines = vectors @ centres.T
    terms, ids, texts, leaves = Terms.of(train, model.schema), train.ids, train.texts, cosines.argmax(axis=1)
    cells = (np.ones(len(leaves), np.float32), (leaves, np.arange(len(leaves))))
    counts = list((csr_array(cells, (len(centres), len(leaves))) @ terms.presence).toarray())
    below = leaves_below(merges)
    sizes = np.bincount(leaves, minlength=len(centres))
    for first, second in merges:
        counts.append(counts[first] + counts[second])
    nodes, ties = [], np.zeros((len(counts), wording.CANDIDATES, wording.CANDIDATES), np.float16)
    groups = train.groups
    for node, held in enumerate(below):
        members, words = np.flatnonzero(np.isin(leaves, held)), wording.distinctive_words(counts[node], terms)
        central = cosines[np.ix_(members, held)] @ sizes[held]
        ties[node, : len(words), : len(words)] = terms.ties(words)
        ranked = members[np.argsort(-central, kind="stable")]
        nodes.append(Group.describe([terms.words[word] for word in words], ranked, ids, texts, groups))
    tree, origin = TopicTree(nodes, merges, ties), np.zeros(centres.shape[1], np.float32)
    topics, owners = tree.cut(model.arrays["owners"].max() + 1)
    return Readout(topics, origin, centres, owners, model.metadata["threshold"], tree=tree, weights=sizes)


def leaves_below(merges: np.ndarray) -> list[np.ndarray]:
    """Return the small clusters that each node of a tree holds."""
    below = [np.array([leaf]) for leaf in range(len(merges) + 1)]
    for first, second in merges:
        below.append(np.concatenate([below[first], below[second]]))
    return below
