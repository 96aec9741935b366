"""Take HTML markup, and footers or preambles that many documents share, out of what a model reads."""

import re
import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from html.parser import HTMLParser

import numpy as np

_BLOCKS = "p|div|br|li|ul|ol|tr|td|th|table|h[1-6]|blockquote|body|html|head|hr|pre"
# A tag that text about other things would not hold.
_MARKUP = re.compile(rf"</({_BLOCKS}|span|a|b|i|em|strong|font)>|<br ?/?>|<p>", re.IGNORECASE)
_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+")
_DIGITS = re.compile(r"\d+")
# Boilerplate is at least SHORTEST words in a row, each within a run of RUN words that many documents hold.
RUN, SHORTEST = 8, 14
SHARE, FEWEST_HOLDERS, SAMPLE = 0.05, 20, 2000
# Only so many words at each end of a text are looked at.
REACH = 400


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.is_hidden = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self.is_hidden = tag in ("script", "style", "title")

    def handle_endtag(self, tag: str) -> None:
        self.is_hidden = False
        if re.fullmatch(_BLOCKS, tag):
            self.pieces.append("\n")

    def handle_data(self, data: str) -> None:
        if not self.is_hidden:
            self.pieces.append(data)


def without_markup(text: str) -> str:
    """Return what a browser would show of `text` if it is HTML, and otherwise `text` itself."""
    if "<" not in text or not _MARKUP.search(text):
        return text
    parser = _Text()
    parser.feed(text)
    parser.close()
    lines = "\n".join(" ".join(line.split()) for line in "".join(parser.pieces).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", lines).strip() or text


def find_boilerplate(texts: Sequence[str]) -> list[int]:
    """Return hashes of the runs of words that many `texts` share. A model keeps these, and no text."""
    distinct = sorted(set(texts), key=lambda text: zlib.crc32(text.encode()))[:SAMPLE]
    runs = [_runs(_ends(text)).tolist() for text in distinct]
    holders = Counter(run for own in runs for run in set(own))
    common = {run for run, count in holders.items() if count >= max(FEWEST_HOLDERS, SHARE * len(distinct))}
    for own in (own for own in runs if not common.isdisjoint(own)):
        # A run that is far rarer than one which it overlaps reaches into the message, at a usual last word.
        counts = np.array([holders[run] for run in own])
        around = np.lib.stride_tricks.sliding_window_view(np.pad(counts, RUN - 1), 2 * RUN - 1).max(axis=1)
        common -= {own[place] for place in np.flatnonzero(2 * counts < around)}
    changed = sum(without_boilerplate(text, common) != text for text in distinct)
    return sorted(common) if changed >= SHARE * len(distinct) else []


def without_boilerplate(text: str, runs: Collection[int]) -> str:
    """Return `text` without the stretches that consist of these `runs`, unless no word would be left."""
    if not runs or len(words := _ends(text)) <= SHORTEST:
        return text
    is_covered = np.convolve([run in runs for run in _runs(words).tolist()], np.ones(RUN)) > 0
    edges = np.flatnonzero(np.diff(is_covered, prepend=False, append=False)).reshape(-1, 2)
    cleaned = text
    for start, end in edges[::-1].tolist():
        # Numbers alone are a table, which may well be the content.
        is_wordy = sum(word[0].isalpha() for word in words[start:end]) >= SHORTEST
        if is_wordy and not (len(words) == 2 * REACH and start < REACH < end):  # that would span the middle
            before, after = cleaned[: words[start].start()], cleaned[words[end - 1].end() :]
            cleaned = before.rstrip() + "\n\n" + re.sub(r"^[^\w\s]+", "", after).lstrip()
    return cleaned.strip() if _WORD.search(cleaned) else text


def _ends(text: str) -> list[re.Match]:
    words = list(_WORD.finditer(text))
    return words if len(words) <= 2 * REACH else words[:REACH] + words[-REACH:]


def _runs(words: list[re.Match]) -> np.ndarray:
    """Numbers all count as one word, since a footer may hold a date or a ticket's number."""
    codes = np.array([zlib.crc32(_DIGITS.sub("0", word[0].lower()).encode()) for word in words], np.uint64)
    hashes = np.zeros(max(0, len(codes) - RUN + 1), np.uint64)
    for place in range(RUN):
        hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + codes[place : place + len(hashes)]
    return hashes >> np.uint64(12)  # JSON readers keep 52 bits
