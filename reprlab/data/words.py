"""Text to words, in every script."""

import re
import unicodedata
from collections.abc import Callable

import regex

_SCRIPTS_WITHOUT_SPACES = (
    "Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar",
    "Javanese", "Balinese", "Yi", "Tai_Le", "New_Tai_Lue", "Tai_Tham", "Tai_Viet",
)  # fmt: skip
_UNSPACED = "[[" + "".join(rf"\p{{{script}}}" for script in _SCRIPTS_WITHOUT_SPACES) + r"ー]&&\p{L}]"
_SPACED = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_PART = rf"{_SPACED}[{_SPACED}\p{{M}}\u200c\u200d]*+"
_EMOJI = r"[\p{Extended_Pictographic}--[\x00-\u22ff]]"
_WORD_OR_RUN = regex.compile(rf"({_PART}(?:'{_PART})*+|{_EMOJI})|((?:{_UNSPACED}\p{{M}}*+)++)", regex.V1)
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:'[a-z0-9]+)*")
_CHARACTER = regex.compile(r"[\p{L}\p{N}]\p{M}*")
_SENTENCE_WITHOUT_SPACES = regex.compile(rf"(?:{_UNSPACED}\p{{M}}*){{7}}", regex.V1)
_UNSPACED_WORD = regex.compile(rf"(?:{_UNSPACED}\p{{M}}*)+", regex.V1)
# What İ folds to.
DOTTED_I = "i\u0307"
_INVISIBLE = str.maketrans({"’": "'", "\u00ad": None, "\ufeff": None, "\u2060": None})


def normalise(text: str) -> str:
    """Return one spelling for what reads the same: composed, width-folded and case-folded."""
    folded = unicodedata.normalize("NFKC", text.translate(_INVISIBLE)).casefold()
    return unicodedata.normalize("NFKC", folded.replace(DOTTED_I, "i"))


def unicode_words(text: str) -> list[str]:
    """Split `text` into runs of letters and digits, and emoji.

    Scripts without spaces give their characters and each pair of neighbours.
    """
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    words = []
    for word, run in _WORD_OR_RUN.findall(normalise(text)):
        if word:
            words.append(word)
        previous = ""
        for character in _CHARACTER.findall(run):
            words += [previous + character, character] if previous else [character]
            previous = character
    return words


def characters(text: str) -> list[str]:
    """Split `text` into its letters and digits, each with its combining marks."""
    return _CHARACTER.findall(normalise(text))


def is_unspaced(word: str) -> bool:
    """Return whether `word` is all in a script that is written without spaces."""
    return not word.isascii() and _UNSPACED_WORD.fullmatch(word) is not None


def spelled_words(text: str) -> list[str]:
    """Return the `unicode_words` as `text` spells them, without the scripts that have no spaces."""
    composed = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return [word for word, _ in _WORD_OR_RUN.findall(composed) if word]


def looks_unsegmented(text: str) -> bool:
    """Return whether `text` has seven characters in a row of a script that is written without spaces."""
    return _SENTENCE_WITHOUT_SPACES.search(text) is not None


BUILT_IN: dict[str, Callable[[str], list[str]]] = {
    "unicode": unicode_words,
    "whitespace": str.split,
    "characters": characters,
}
