"""Take HTML markup, and shared text that says nothing of a document's class, out of what a model reads."""

import html
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from html.parser import HTMLParser
from itertools import chain

import numpy as np

_BLOCKS = "p|div|br|li|ul|ol|tr|td|th|table|h[1-6]|blockquote|body|html|head|hr|pre"
_FORMATTING = f"{_BLOCKS}|span|a|b|i|u|em|strong|font|img|tbody|thead|code"
# A page begins with a tag, and has one that text about other things would not hold.
_FIRST_TAG = re.compile(r"\s*<[a-z!?][^<>]*>", re.IGNORECASE)
_MARKUP = re.compile(rf"(?<![ `'\"])</({_FORMATTING})>|<br ?/?>|<p>|</(p|body|html)>", re.IGNORECASE)
_TAG = re.compile(rf"</?({_FORMATTING})(?:\s+[\w:-]+=[^<>]*|\s*/?)>", re.IGNORECASE)
_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+")
_DIGITS = re.compile(r"\d+")
# Boilerplate is at least SHORTEST words in a row, each within a run of RUN words that many documents hold.
RUN, SHORTEST = 8, 14
SHARE, FEWEST_HOLDERS, SAMPLE = 0.05, 20, 2000
# What this share of the texts holds can tell few of them apart.
NEARLY_ALL = 0.9
# The probability that a footer which has nothing to do with the classes is kept all the same.
SIGNIFICANCE = 0.01
# Only so many words at each end of a text are looked at.
END_WORDS = 400


class _VisibleText(HTMLParser):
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
    """Return what a browser shows of a page. Any other `text` loses only the tags that format it."""
    if "<" not in text or not _MARKUP.search(text):
        return text
    lowered = text.lower()
    if _FIRST_TAG.match(text) and lowered.count("<script") <= lowered.count("</script"):
        parser = _VisibleText()
        parser.feed(text)
        parser.close()
        shown = "".join(parser.pieces)
    elif (shown := _TAG.sub(_unless_mentioned, text)) == text:
        return text
    else:
        shown = html.unescape(shown)
    lines = "\n".join(" ".join(line.split()) for line in shown.split("\n"))
    return re.sub(r"\n{3,}", "\n\n", lines).strip() or text


def _unless_mentioned(tag: re.Match) -> str:
    """Return the white space that a `tag` makes, or the tag itself if it stands as a word of a sentence."""
    before, after = tag.string[tag.start() - 1 : tag.start()], tag.string[tag.end() : tag.end() + 1]
    if before in " `'\"(" and after in " `'\").,;:?!" and "=" not in tag[0]:
        return tag[0]
    return "\n" if re.fullmatch(_BLOCKS, tag[1].lower()) else ""


def find_boilerplate(texts: Sequence[str], labels: Sequence[Sequence[Sequence[str]]] = ()) -> list[int]:
    """Return hashes of the runs of words that many `texts` share, and that are not their message.

    docs/corpora.md has the rule. A model keeps these hashes, and no text.

    Args:
        texts: The training texts.
        labels: For each label column, each text's labels.
    """
    firsts = {text: row for row, text in reversed(list(enumerate(texts)))}.values()
    drawn = sorted(firsts, key=lambda row: zlib.crc32(texts[row].encode()))
    sample = [texts[row] for row in drawn[:SAMPLE]]
    runs = [_runs(_ends(text)).tolist() for text in sample]
    holders = Counter(chain.from_iterable(map(set, runs)))
    common = _common_runs(runs, holders)
    universal = {run for run in common if holders[run] >= NEARLY_ALL * len(sample)}
    if not labels:
        common = universal | _closing_runs(runs, common)
    for column in labels:
        rows = [row for row in drawn if column[row]][:SAMPLE] if common else []
        labelled = Counter(chain.from_iterable(set(_runs(_ends(texts[row])).tolist()) for row in rows))
        common = {run for run in common if run in universal or labelled[run] >= FEWEST_HOLDERS}
        common -= _predictive_runs([texts[row] for row in rows], [column[row] for row in rows], common)
    changed = sum(without_boilerplate(text, common) != text for text in sample)
    return sorted(common) if changed >= SHARE * len(sample) else []


def _common_runs(runs: list[list[int]], holders: Counter[int]) -> set[int]:
    """Return those of the texts' `runs` that have many `holders`."""
    common = {run for run, count in holders.items() if count >= max(FEWEST_HOLDERS, SHARE * len(runs))}
    for text in (text for text in runs if not common.isdisjoint(text)):
        # A run that is far rarer than one which it overlaps reaches into the message, at a usual last word.
        counts = np.array([holders[run] for run in text])
        around = np.lib.stride_tricks.sliding_window_view(np.pad(counts, RUN - 1), 2 * RUN - 1).max(axis=1)
        common -= {text[place] for place in np.flatnonzero(2 * counts < around)}
    return common


def _closing_runs(runs: list[list[int]], common: set[int]) -> set[int]:
    """Return the `common` runs of the stretches that texts end with."""
    closing = set()
    for text in runs:
        while text and text[-1] in common:
            closing.add(text.pop())
    return closing


def _predictive_runs(texts: list[str], labels: list[Sequence[str]], candidates: set[int]) -> set[int]:
    """Return the `candidates` whose holders have other classes than the rest, by Pearson's chi-squared test.

    A run is also tested with each of its numbers, since an error's code may decide the class.
    """
    from scipy.special import chdtrc

    rows_of: defaultdict[tuple[int, int], set[int]] = defaultdict(set)
    for row, words in enumerate(map(_ends, texts) if candidates else ()):
        for run, spelling in zip(_runs(words).tolist(), _runs(words, exact=True).tolist(), strict=True):
            if run in candidates:
                rows_of[run, run].add(row)
                rows_of[run, spelling].add(row)
    # The runs of one passage have the same holders, and so are one test.
    passages: defaultdict[frozenset[int], set[int]] = defaultdict(set)
    for (run, _), rows in rows_of.items():
        if 1 < len(rows) < len(texts):
            passages[frozenset(rows)].add(run)
    sizes, predictive = Counter(chain.from_iterable(labels)), set()
    for holding, runs in passages.items():
        observed = Counter(label for row in holding for label in labels[row])
        share = len(holding) / len(texts)
        statistic = sum((observed[label] - share * size) ** 2 / size for label, size in sizes.items())
        # A class of one row would make any small group of holders look predictive.
        is_testable = len(holding) >= FEWEST_HOLDERS or max(observed.values()) >= FEWEST_HOLDERS / 4
        freedom, level = max(1, len(sizes) - 1), SIGNIFICANCE / len(passages)
        if is_testable and chdtrc(freedom, statistic / share / (1 - share)) < level:
            predictive |= runs
    return predictive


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
        spans_middle = len(words) == 2 * END_WORDS and start < END_WORDS < end
        if is_wordy and not spans_middle:
            before, after = cleaned[: words[start].start()], cleaned[words[end - 1].end() :]
            cleaned = before.rstrip() + "\n\n" + re.sub(r"^[^\w\s]+", "", after).lstrip()
    return cleaned.strip() if _WORD.search(cleaned) else text


def _ends(text: str) -> list[re.Match]:
    """Return the words at both ends of `text`."""
    words = list(_WORD.finditer(text))
    return words if len(words) <= 2 * END_WORDS else words[:END_WORDS] + words[-END_WORDS:]


def _runs(words: list[re.Match], *, exact: bool = False) -> np.ndarray:
    """Hash each run of `words`. Unless `exact`, all numbers are alike, since a footer may hold a date."""
    spellings = (word[0].lower() if exact else _DIGITS.sub("0", word[0].lower()) for word in words)
    codes = np.array([zlib.crc32(spelling.encode()) for spelling in spellings], np.uint64)
    hashes = np.zeros(max(0, len(codes) - RUN + 1), np.uint64)
    for place in range(RUN):
        hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + codes[place : place + len(hashes)]
    return hashes >> np.uint64(12)  # JSON readers keep 52 bits
