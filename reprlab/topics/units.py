"""Topics for models that have no list of them: networks, by their hidden units, and LDA, NMF and LSA.

Each unit or component is given the training documents that it responds to most, and is then described by the
words that set those documents apart.
"""

from collections import Counter

import numpy as np
from scipy.sparse import csr_array

from reprlab.data.corpus import Split
from reprlab.data.schema import Schema
from reprlab.metrics.retrieval import centred, unit_rows
from reprlab.topics import wording
from reprlab.topics.group import Group
from reprlab.topics.readout import Readout, picked
from reprlab.topics.terms import Terms

MAX_DOCUMENTS, MAX_TOPICS = 20_000, 50
# With fewer training documents there is no readout, and a model shows its heaviest weights.
MIN_DOCUMENTS = 100
# A unit is described by this share of the documents, and by at least this many.
EXCITED_SHARE, FEWEST_EXCITED = 0.01, 15
# A unit is left out if more of its ten words than this are already shown by more coherent units.
SHARED_WORDS = 4
# The share of training texts that fit no topic.
MISFIT_SHARE = 0.02


def read_units(vectors: np.ndarray, split: Split, schema: Schema) -> Readout | None:
    """Make two candidate topics of each unit: the documents that give it its highest values, and its lowest.

    Args:
        vectors: The model's vector for each document of `split`.
        split: Training documents.
        schema: The corpus's vocabulary.

    Returns:
        The most coherent candidates, without repeats, largest first; or None if no unit ever varies.
    """
    terms, centre = Terms.of(split, schema), unit_rows(vectors).mean(axis=0)
    rows = centred(vectors, centre)
    live = np.flatnonzero(np.asarray(unit_rows(vectors)).std(axis=0) > 1e-5)
    ends = np.hstack([rows[:, live], -rows[:, live]]).T
    count = max(FEWEST_EXCITED, int(EXCITED_SHARE * len(rows)))
    if not len(live):
        return None
    directions = _directions(np.argpartition(-ends, count, axis=1)[:, :count], rows)
    # A unit mixes several themes. The documents nearest to the mean of its own settle on the strongest one.
    excited = np.argpartition(-(directions @ rows.T), count, axis=1)[:, :count]
    directions = _directions(excited, rows)
    counts = (_membership(excited, len(rows)) @ terms.presence).toarray()
    chosen = _most_coherent([wording.distinctive_words(row, terms) for row in counts], terms)
    if not chosen:
        return None
    return _readout(list(chosen.values()), rows, centre, directions[list(chosen)], split, by_size=True)


def read_components(vectors: np.ndarray, split: Split, schema: Schema) -> Readout:
    """Describe each component by the documents in which it is the largest, in the model's own order.

    The words are picked as for any other model's topics, so that their scores compare.
    """
    centre, directions = np.zeros(vectors.shape[1], np.float32), np.eye(vectors.shape[1], dtype=np.float32)
    rows, terms = centred(vectors, centre), Terms.of(split, schema)
    nearest, candidates = rows.argmax(axis=1), []
    for component, shares in enumerate(rows.T):
        members = np.flatnonzero(nearest == component)
        if len(members) < FEWEST_EXCITED:
            members = np.argsort(-shares, kind="stable")[:FEWEST_EXCITED]
        candidates.append(wording.distinctive_words(terms.presence[members].sum(axis=0), terms))
    words = picked([[terms.words[word] for word in ids] for ids in candidates], terms)
    return _readout(words, rows, centre, directions, split, by_size=False)


def _membership(members: np.ndarray, documents: int) -> csr_array:
    offsets = np.arange(len(members) + 1) * members.shape[1]
    return csr_array((np.ones(members.size, np.float32), members.ravel(), offsets), (len(members), documents))


def _directions(members: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.asarray(unit_rows(_membership(members, len(rows)) @ rows))


def _most_coherent(candidates: list[np.ndarray], terms: Terms) -> dict[int, list[str]]:
    """Choose among `candidates`, which are lists of word ids. Return the chosen ones by their index."""
    ranked = []
    for place, words in enumerate(candidates):
        if len(words) > 1:
            ties = terms.ties(words)
            order = wording.coherent_order(ties, np.zeros(len(words)))
            top = order[: wording.TOP_WORDS]
            ranked.append(
                (-ties[np.ix_(top, top)].mean(), place, [terms.words[word] for word in words[order]])
            )
    chosen, shown = dict[int, list[str]](), Counter[str]()
    for _, place, listed in sorted(ranked):
        top_words = listed[: wording.TOP_WORDS]
        if len(chosen) < MAX_TOPICS and sum(word in shown for word in top_words) <= SHARED_WORDS:
            chosen[place] = listed
            shown.update(top_words)
    return chosen


def _readout(
    words: list[list[str]],
    rows: np.ndarray,
    centre: np.ndarray,
    directions: np.ndarray,
    split: Split,
    *,
    by_size: bool,
) -> Readout:
    cosines, columns = rows @ directions.T, (split.ids, split.texts, split.groups)
    nearest, strength = cosines.argmax(axis=1), cosines.max(axis=1)
    by_strength = np.argsort(-strength, kind="stable")
    groups = [
        Group.describe(top, by_strength[nearest[by_strength] == t], *columns) for t, top in enumerate(words)
    ]
    order = np.argsort([-group.size * by_size for group in groups], kind="stable")
    preferred = np.argsort(order).tolist() if by_size else None
    threshold = float(np.quantile(strength, MISFIT_SHARE))
    return Readout(
        [groups[t] for t in order], centre, directions[order], np.arange(len(order)), threshold, preferred
    )
