"""Texts that say nothing of a theme: non-answers such as "Nothing.", and texts that repeat very often."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from reprlab.data.copies import digest
from reprlab.data.words import unicode_words

NON_ANSWER, REPEATED = "(non-answer)", "(repeated)"
# A text is repeated if it stands this often, or makes up this share of a corpus and stands at least 20 times.
MANY_COPIES, REPEATED_SHARE, FEWEST_COPIES = 200, 0.01, 20
# Repeats are set aside only if this many other rows remain.
FEWEST_LEFT = 100
LONGEST_NON_ANSWER = 80
_DENIAL_WORDS = "no not nothing none nil nope na n can't cant cannot don't dont unsure"
_FILLER_WORDS = """
i it that there is was be do did have can could a any all at of to more else much
think anything thing know sure really absolutely comment comments say add answer applicable idea
"""
_DENIALS, _FILLERS = frozenset(_DENIAL_WORDS.split()), frozenset(_FILLER_WORDS.split())


def is_non_answer(text: str) -> bool:
    """Return whether a `text` has no word, or only denies in English that there is anything to say."""
    if len(text) > LONGEST_NON_ANSWER:
        return False
    words = set(unicode_words(text))
    return not words or bool(words & _DENIALS and words <= _DENIALS | _FILLERS)


def wording_hash(text: str) -> int:
    """Return a hash of a text's words, without their case and punctuation. It fits JSON's numbers."""
    return digest(" ".join(unicode_words(text))) >> 16


def repeated_hashes(hashes: Sequence[int]) -> list[int]:
    """Return those of a corpus's `hashes` that stand for a repeated text."""
    least = min(MANY_COPIES, max(FEWEST_COPIES, REPEATED_SHARE * len(hashes)))
    found = {key: count for key, count in Counter(hashes).items() if count >= least}
    return sorted(found) if len(hashes) - sum(found.values()) >= FEWEST_LEFT else []


def set_aside(texts: Sequence[str], repeated: Collection[int] | None = None) -> np.ndarray:
    """Return NON_ANSWER, REPEATED or "" for each of `texts`.

    Without the `repeated` hashes of a corpus, the texts are taken for that corpus. With them, a text that
    stands hundreds of times here is repeated too.
    """
    hashes = list(map(wording_hash, texts))
    floods = {key for key, count in Counter(hashes).items() if count >= MANY_COPIES}
    known = set(repeated_hashes(hashes)) if repeated is None else {*repeated, *floods}
    reasons = (
        NON_ANSWER if is_non_answer(t) else REPEATED * (key in known)
        for t, key in zip(texts, hashes, strict=True)
    )
    return np.array(list(reasons), object)


def shaping_rows(texts: Sequence[str]) -> np.ndarray:
    """Return the rows of a corpus that may shape its themes, or all if none may."""
    rows = np.flatnonzero(set_aside(texts) == "")
    return rows if len(rows) else np.arange(len(texts))
