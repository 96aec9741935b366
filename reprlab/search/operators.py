"""Read the operators of a query: a "phrase" that a hit needs, and a -word that rules one out."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reprlab.data import stop_words
from reprlab.search.wording import Wording

_QUOTED = r'["“„](?=\S)([^"“”„]*\w[^"“”„]*)(?<=\S)["”“](?!\w)'
_PHRASE = re.compile(rf"(?<!\w){_QUOTED}")
# Not -5, --force, -l or the dash in e-mail.
_RULED_OUT = re.compile(rf"(?<!\S)-(?:{_QUOTED}|(?![a-zA-Z]\b)([^\W\d_]\S*))")


class Query(NamedTuple):
    """What a model reads of a query, and which texts its operators leave."""

    text: str
    # None if it has no operator.
    among: np.ndarray | None = None
    # Whether those texts hold a phrase of it, and so are hits whatever the model says.
    has_phrase: bool = False


def read_query(typed: str, wording: Wording, inflected: Callable[[str], np.ndarray]) -> Query:
    """Apply the operators of a query to the texts of `wording`.

    Pasted text has quotes and dashes too. So a query of several lines has no operators, a phrase that no
    text holds is plain words beside others, and a text that spells a word with its dash is not ruled out.

    Args:
        typed: The query.
        wording: The texts that are searched.
        inflected: Gives whether each text holds another form of a word.
    """
    if "\n" in typed.strip() or not _has_words(_RULED_OUT.sub("", typed)):
        return Query(typed)
    conditions = []

    def rule_out(match: re.Match) -> str:
        phrase, word = match.groups()
        if phrase:
            conditions.append(~wording.holders(phrase))
            return ""
        if (word := re.sub(r"[.,;:!?)]+$", "", word)).lower() in stop_words.ENGLISH:
            return match[0]
        holders, dashed = wording.holders(word), re.compile(rf"(?<![\w-])-{re.escape(word)}(?!\w)", re.I)
        spelled = [place for place in np.flatnonzero(holders).tolist() if dashed.search(wording.text(place))]
        conditions.append(~(holders | inflected(word)))
        conditions[-1][spelled] = True
        return match[0] if spelled else ""

    text = _RULED_OUT.sub(rule_out, typed)
    has_others = _has_words(_PHRASE.sub("", text))
    needed = [mask for mask in map(wording.holders, _PHRASE.findall(text)) if mask.any() or not has_others]
    if not conditions and not needed:
        return Query(typed)
    return Query(" ".join(text.split()), np.logical_and.reduce([*conditions, *needed]), bool(needed))


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))
