"""Some documents, and what describes them: their words, their possible names, and their typical rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from reprlab.data.words import is_unspaced, unicode_words
from reprlab.topics import wording

NAME_PARTS = 3
TYPICAL_DOCUMENTS, SHOWN_CHARACTERS = 3, 300
# How many of a group's texts are read for its spellings and phrases, and for its quotes.
READ_TEXTS = 60
# A quote has at least this many words, and shares at most this part of them with an earlier one, if any does.
QUOTE_WORDS, QUOTE_OVERLAP = 8, 0.4


@dataclass
class Group:
    """One topic, or one node of a tree of them."""

    # The number of its training rows.
    size: int
    # Words of the vocabulary, in the order to show them.
    words: list[str]
    spellings: dict[str, str]
    pairs: list[list[str]]
    # The numbers of its most typical rows in the training split.
    typical: list[int] = field(default_factory=list)
    # The id and the start of the text of each of those. They are never saved, though format 1 did save them.
    documents: list[list[str]] = field(default_factory=list)
    # Phrases that could name it, best first. Formats 1 and 2 have none of these three.
    names: list[str] = field(default_factory=list)
    # The number of its rows in all splits.
    rows: int | None = None
    # A sentence touches it if its cosine with the group's centre reaches this.
    bar: float = 2.0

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
        usage = wording.usage(words, [texts[row] for row in spread], groups[spread])
        return cls(len(members), words, *usage, quoted_rows(members, texts)).quoting(ids, texts)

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
    def leading_words(self) -> str:
        """Return its first words and phrases, without a second form of the same word."""
        parts: list[str] = []
        for phrase in self.phrases(wording.TOP_WORDS):
            if not stems(phrase) <= stems(" ".join(parts)):
                parts.append(phrase)
        return ("、" if all(map(is_unspaced, parts)) else ", ").join(parts[:NAME_PARTS])


def stems(phrase: str) -> frozenset[str]:
    """Return the words of a `phrase`, cut so that their forms are equal."""
    return frozenset(word.lower()[:5].rstrip("s") for word in phrase.split())


def quoted_rows(members: np.ndarray, texts: Sequence[str], count: int = TYPICAL_DOCUMENTS) -> list[int]:
    """Return long and varied rows to quote, out of `members` that come most typical first."""
    distinct = {texts[row][:SHOWN_CHARACTERS]: row for row in reversed(members[: 20 * READ_TEXTS].tolist())}
    # The less typical half is not quoted just for being long.
    ranks = {row: rank for rank, row in enumerate(members[: 20 * READ_TEXTS].tolist())}
    rows = sorted(distinct.values(), key=ranks.__getitem__)
    words = {
        row: set(unicode_words(texts[row][:SHOWN_CHARACTERS])) for row in rows[: max(count, len(rows) // 2)]
    }
    chosen: list[int] = []
    for least_words, most_overlap in ((QUOTE_WORDS, QUOTE_OVERLAP), (0, QUOTE_OVERLAP), (0, 1)):
        for row, held in words.items():
            if len(chosen) < count and row not in chosen and len(held) >= least_words:
                shared = (len(held & words[other]) / max(1, len(held | words[other])) for other in chosen)
                chosen += [row] * (max(shared, default=0) <= most_overlap)
    return chosen


def quotations(rows: list[int], ids: Sequence[str], texts: Sequence[str]) -> list[list[str]]:
    """Return the id and the start of the text of each of these `rows`."""
    return [[ids[row], texts[row][:SHOWN_CHARACTERS]] for row in rows]
