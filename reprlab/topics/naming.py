"""Name a topic by a phrase that several of its texts use, and that the model puts near its centre."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np

from reprlab.data.packed import Packed
from reprlab.data.stop_words import FOR_TOPICS
from reprlab.data.words import is_unspaced
from reprlab.topics.group import Group, stems

LONGEST_PHRASE, READ_CHARACTERS, READ_ROWS = 5, 500, 8000
# So that no name quotes a single row.
FEWEST_HOLDERS = 3
KEPT_NAMES = 4
# What is taken off a phrase's cosine with its topic: this share of that with the nearest other topic, and
# these for a single word and for a phrase that always runs on.
RIVAL_SHARE, SINGLE_WORD, FRAGMENT = 0.5, 0.08, 0.2
_CLAUSE = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*(?: +[^\W\d_]+(?:['’-][^\W\d_]+)*)*")
# A phrase that one of these follows lacks its object, as in "fee when using".
_OBJECT_WORDS = "a an the my your our their his her this these me us them it"
_OBJECTS = frozenset(_OBJECT_WORDS.split())
# A name may begin with these, though they are stop words, and end with those.
_OPENERS, _CLOSERS = frozenset({"no", "not", "more"}), frozenset({"up", "out", "off"})


class Phrases:
    """The runs of words that several of some `texts` hold. Copies share their number in `groups`."""

    def __init__(self, texts: Sequence[str], groups: np.ndarray) -> None:
        firsts = np.unique(groups, return_index=True)[1]
        firsts = list({texts[row]: row for row in np.random.default_rng(0).permutation(firsts)}.values())
        self.rows = np.sort(firsts[:READ_ROWS]).astype(int)
        clauses = [[_words(c) for c in _CLAUSE.findall(texts[row][:READ_CHARACTERS])] for row in self.rows]
        holders = Counter(chain.from_iterable({w.lower() for w in chain(*text)} for text in clauses))
        # Short words that many texts hold are the function words of any language.
        self.stop_words = FOR_TOPICS | {
            word for word, count in holders.items() if len(word) <= 3 and count > max(20, 0.1 * len(clauses))
        }
        self.rare = {word for word, count in holders.items() if count < FEWEST_HOLDERS or is_unspaced(word)}
        runs = [list(chain.from_iterable(map(self._runs, text))) for text in clauses]
        counts = Counter(chain.from_iterable({key for key, _, _ in found} for found in runs))
        places = {
            key: place
            for place, key in enumerate(sorted(k for k, n in counts.items() if n >= FEWEST_HOLDERS))
        }
        spellings, wholes = defaultdict[str, Counter[str]](Counter), Counter[str]()
        for key, spelled, is_whole in (run for run in chain.from_iterable(runs) if run[0] in places):
            spellings[key][spelled] += 1
            wholes[key] += is_whole
        self.phrases = [spellings[key].most_common(1)[0][0] for key in places]
        self.penalties = np.array(
            [
                SINGLE_WORD * (" " not in key) + FRAGMENT * (1 - wholes[key] / spellings[key].total())
                for key in places
            ]
        )
        held = (sorted({places[key] for key, _, _ in found if key in places}) for found in runs)
        self.presence = Packed.from_lists(held).to_sparse(max(1, len(places)))
        self.holders = self.presence.sum(axis=0)

    def _runs(self, words: list[str]) -> Iterator[tuple[str, str, bool]]:
        """Yield each run of a clause's `words`: its key, its spelling, and whether it stands on its own there."""
        keys = [word.lower() for word in words]
        is_stop = [key in self.stop_words or len(key) < 2 for key in keys]
        for start in (n for n, key in enumerate(keys) if not is_stop[n] or key in _OPENERS):
            for end in range(start + 1, min(start + LONGEST_PHRASE, len(keys)) + 1):
                if keys[end - 1] in self.rare:
                    break
                if (not is_stop[end - 1] or keys[end - 1] in _CLOSERS) and not all(is_stop[start:end]):
                    opens = start == 0 or is_stop[start - 1]
                    closes = end == len(keys) or (is_stop[end] and keys[end] not in _OBJECTS)
                    yield " ".join(keys[start:end]), " ".join(words[start:end]), opens and closes

    def distinctive(self, members: np.ndarray, count: int) -> np.ndarray:
        """Return up to `count` phrases that several of the rows `members` hold, and other rows less often."""
        rows = np.flatnonzero(np.isin(self.rows, members))
        inside = self.presence[rows].sum(axis=0)
        found = np.flatnonzero(inside >= FEWEST_HOLDERS)
        lift = np.log(inside[found] / self.holders[found] * (len(self.rows) + 1) / max(1, len(rows)))
        # Single words are far commoner, and would otherwise take every place.
        scores = np.sqrt(inside[found]) * lift * np.exp(-10 * self.penalties[found])
        ranked = (n for n in found[np.argsort(-scores, kind="stable")[: (scores > 0).sum()]])
        return np.array([n for n in ranked if not _stutters(self.phrases[n])][:count], int)


def propose_names(
    phrases: Phrases,
    candidates: Sequence[np.ndarray],
    centres: np.ndarray,
    rivals: Sequence[np.ndarray],
    encode: Callable[[list[str]], np.ndarray],
) -> list[list[str]]:
    """Return the best names of each group, best first.

    Args:
        phrases: The corpus's.
        candidates: For each group, the places of the phrases to choose from.
        centres: Each group's direction.
        rivals: For each group, the directions of the topics that its name should not suggest.
        encode: Gives the vectors of phrases.
    """
    used = np.unique(np.concatenate([np.zeros(0, int), *candidates]))
    vectors, names = encode([phrases.phrases[place] for place in used]), []
    for places, centre, others in zip(candidates, centres, rivals, strict=True):
        rows = vectors[used.searchsorted(places)]
        scores = (
            rows @ centre - RIVAL_SHARE * (rows @ others.T).max(axis=1, initial=0) - phrases.penalties[places]
        )
        names.append([phrases.phrases[n] for n in places[np.argsort(-scores, kind="stable")[:KEPT_NAMES]]])
    return names


def distinct_names(groups: Sequence[Group], taken: Sequence[str] = ()) -> list[str]:
    """Return a name for each of `groups`. None is blank, and none is like another or like one of `taken`."""
    names, seen = [], [_content(name) for name in taken]
    for group in groups:
        choices = filter(None, [*group.names, group.leading_words])
        name = next(
            (choice for choice in choices if not any(_are_alike(_content(choice), s) for s in seen)), ""
        )
        number = 1
        while not name or _content(name) in seen:
            name = f"{group.leading_words or 'topic'} ({(number := number + 1)})"
        names.append(name)
        seen.append(_content(name))
    return names


def _words(clause: str) -> list[str]:
    """Return the words of a `clause`. A capital that only opens it says nothing."""
    first, *others = clause.replace("’", "'").split()
    return [first.lower() if first.istitle() and first != "I" else first, *others]


def _content(name: str) -> frozenset[str]:
    words = name.replace(",", " ").split()
    return stems(" ".join(w for w in words if w.lower() not in FOR_TOPICS - _OPENERS - _CLOSERS) or name)


def _are_alike(first: frozenset[str], second: frozenset[str]) -> bool:
    return len(first & second) > 0.6 * len(first | second)


def _stutters(phrase: str) -> bool:
    """Return whether two words of a `phrase` are forms of one, as in "help has helped"."""
    words = [word[:4] for word in phrase.lower().split() if word not in FOR_TOPICS]
    return len(set(words)) < len(words)
