"""Spell a word as someone would who does not type its accents."""

import unicodedata

import regex

# Elsewhere a mark is a vowel or makes another letter, as in Devanagari, Thai and kana, and in й.
_OPTIONAL_MARKS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Hebrew}\p{Arabic}еЕ])\p{Mn}+")
# Unicode does not take these apart.
_PLAIN_LETTERS = str.maketrans(
    dict(zip("øłđħıØŁĐĦ", "oldhiOLDH", strict=True)) | {"æ": "ae", "œ": "oe", "Æ": "AE", "Œ": "OE"}
)


def without_accents(text: str) -> str:
    """Return `text` without the accents of Latin and Greek, of ё, and the points of Hebrew and Arabic."""
    if text.isascii():
        return text
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)
