"""Cut a long text into passages of about equal size, at the best break that is near."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import regex

# A text of more words than the first is cut, into passages of about the second.
LONGEST, USUAL = 250, 170
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# Where there are no spaces, two characters count as a word.
WORD = regex.compile(rf"[{_UNSPACED}]{{1,2}}\p{{P}}*|[^\s{_UNSPACED}]{{1,40}}")
_PARAGRAPH_END = regex.compile(r"\n\s*\n|\n[ \t]{2}")
_SENTENCE_END = regex.compile(r"(?<!\b\p{Lu})[.!?।][\"'”’)]*\s|[。！？]")


def passages(text: str) -> list[str]:
    """Return `text` whole if it is short, and otherwise in passages that keep all its words."""
    if len(text) <= LONGEST or (text.isascii() and len(text) < 8 * LONGEST and len(text.split()) <= LONGEST):
        return [text]
    starts = np.array([word.start() for word in WORD.finditer(text)])
    if len(starts) <= LONGEST:
        return [text]
    # How good a break before each word is.
    quality = np.zeros(len(starts) + 1)
    for worth, pattern in enumerate((_SENTENCE_END, _PARAGRAPH_END), 1):
        quality[np.searchsorted(starts, [end.end() for end in pattern.finditer(text)])] = worth
    cuts = [0]
    while (left := len(starts) - cuts[-1]) > LONGEST:
        size = left / max(2, round(left / USUAL))
        near = np.arange(round(size / 2), min(round(size * 1.4), LONGEST))
        cuts.append(cuts[-1] + near[(quality[cuts[-1] + near] - np.abs(near - size) / size).argmax()])
    return [text[start:end].strip() for start, end in pairwise([*starts[cuts], len(text)])]


def sentences(text: str) -> list[str]:
    """Return the sentences and headings of `text`, which joined give it back."""
    ends: Iterable[int] = (
        end.end() for rule in (_SENTENCE_END, _PARAGRAPH_END) for end in rule.finditer(text)
    )
    return [text[start:end] for start, end in pairwise(sorted({0, *ends, len(text)}))]
