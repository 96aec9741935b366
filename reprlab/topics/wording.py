"""Describe a group of documents: its distinctive words, its phrases, and how the corpus spells them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, compress, pairwise

import numpy as np

from reprlab.data.holders import is_shared
from reprlab.data.packed import Packed
from reprlab.data.words import normalise, spelled_words
from reprlab.topics.terms import Terms

CANDIDATES, TOP_WORDS = 30, 10
# Taken off a word's mean NPMI with the others, for each earlier topic that shows it.
REPEAT_PENALTY = 0.07
# Added to it for the most distinctive word, and less for each next one.
ANCHOR_BONUS = 0.05
SPELLED_CHARACTERS = 1500
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+(?:'[A-Za-z0-9]+)*")


def distinctive_words(counts: np.ndarray, terms: Terms) -> np.ndarray:
    """Return the ids of the words with the highest p log(p / q), from a group's `counts` of their holders."""
    present = np.flatnonzero(counts)
    inside, overall = counts[present] / max(1, counts.sum()), terms.holders[present] / terms.holders.sum()
    return present[np.argsort(-inside * np.log(inside / overall), kind="stable")[:CANDIDATES]]


def coherent_order(ties: np.ndarray, repeats: np.ndarray) -> np.ndarray:
    """Drop the candidate that is least tied to the rest, until ten stay.

    Args:
        ties: The NPMI of each two candidates, which come most distinctive first.
        repeats: For each, how many earlier topics show it.

    Returns:
        The places of those ten, still most distinctive first, and then of the others, last dropped first.
    """
    kept, dropped = list(range(len(ties))), list[int]()
    # The words that mark the group most must stay, or a tight corner of it would stand for the whole.
    bonus = ANCHOR_BONUS / (1 + np.arange(len(ties)) / 2) - REPEAT_PENALTY * repeats
    while len(kept) > TOP_WORDS:
        scores = ties[np.ix_(kept, kept)].sum(axis=1) / (len(kept) - 1) + bonus[kept]
        dropped.append(kept.pop(len(kept) - 1 - int(scores[::-1].argmin())))
    return np.array(kept + dropped[::-1], int)


def usage(
    words: Sequence[str], texts: list[str], groups: np.ndarray
) -> tuple[dict[str, str], list[list[str]]]:
    """Find how some texts write these words.

    Args:
        words: Words of the vocabulary.
        texts: The group's documents.
        groups: For each, a number that it shares with its copies.

    Returns:
        The commonest spelling of each word that is usually spelled otherwise, and the pairs of words that
        mostly stand side by side, and do so in several documents, commonest first.
    """
    wanted, adjacent = set(words), list[list[tuple[str, str]]]()
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        text = text[:SPELLED_CHARACTERS]
        spelled = _ASCII_WORD.findall(text) if text.isascii() else spelled_words(text)
        keys = [word.lower() if word.isascii() else normalise(word) for word in spelled]
        for place, key in enumerate(keys):
            if key in wanted:
                word = spelled[place]  # a capital that only opens the text says nothing
                spellings[key][word.lower() if not place and word.istitle() else word] += 1
        adjacent.append([pair for pair in pairwise(keys) if pair[0] in wanted and pair[1] in wanted])
    usual = {key: counts.most_common(1)[0][0] for key, counts in spellings.items()}
    phrases = [
        pair
        for pair, count in Counter(chain.from_iterable(adjacent)).most_common()
        if pair[0] != pair[1] and count >= max(3, 0.5 * min(spellings[word].total() for word in pair))
    ]
    held = Packed.from_lists([n for n, pair in enumerate(phrases) if pair in pairs] for pairs in adjacent)
    shared = compress(phrases, is_shared(held.to_sparse(len(phrases)), texts, groups))
    return {key: word for key, word in usual.items() if word != key}, list(map(list, shared))


def as_phrases(words: Sequence[str], spellings: dict[str, str], pairs: list[list[str]]) -> list[str]:
    """Return `words` as they are spelled, with those of each of `pairs` joined into a phrase."""
    phrases = [[word] for word in words]
    for first, second in pairs:
        left = next((phrase for phrase in phrases if phrase[-1] == first), None)
        right = next((phrase for phrase in phrases if phrase[0] == second), None)
        if left and right and left is not right and len(left + right) <= 3:
            early, late = sorted((phrases.index(left), phrases.index(right)))
            phrases[early] = left + right
            del phrases[late]
    return [" ".join(spellings.get(word, word) for word in phrase) for phrase in phrases]
