"""Name a topic by a phrase that several of its texts use, and that the model puts near its centre."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np
from scipy.special import expit

from reprlab.data.packed import Packed
from reprlab.data.stop_words import FOR_TOPICS
from reprlab.data.words import is_unspaced
from reprlab.topics.group import Group, stems

LONGEST_PHRASE, READ_CHARACTERS, READ_ROWS = 6, 500, 8000
# So that no name quotes a single row.
FEWEST_HOLDERS = 3
KEPT_NAMES = 4
# A name is at least this many times as common in its topic as in the corpus.
LEAST_LIFT = 1.2
# In English, at least this share of the words are function words.
ENGLISH_SHARE = 0.1
# A name's F1 loses this much if it is a single word, and up to this much if it is a fragment that runs on. It
# gains this much if all of the topic's rows hold it.
SINGLE_WORD, FRAGMENT, COMMONNESS = 0.18, 0.2, 0.2
# A row counts as half won at equal cosines, and as three quarters won at this lead.
SOFTNESS = 0.03
# The places of some phrases, and what is added to the cosine of each.
Candidates = tuple[np.ndarray, np.ndarray]
_CLAUSE = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*(?: +[^\W\d_]+(?:['’-][^\W\d_]+)*)*")
# A phrase that one of these follows lacks its object, as in "fee when using".
_OBJECT_WORDS = "a an the my your our their his her this these me us them it"
_OBJECTS = frozenset(_OBJECT_WORDS.split())
# A name may begin with these, though they are stop words, and end with those.
_OPENERS, _CLOSERS = frozenset({"no", "not", "more", "how"}), frozenset({"up", "out", "off"})


class Phrases:
    """The runs of words that several of some `texts` hold. Copies share their number in `groups`."""

    def __init__(self, texts: Sequence[str], groups: np.ndarray) -> None:
        firsts = np.unique(groups, return_index=True)[1]
        distinct = {texts[row]: row for row in np.random.default_rng(0).permutation(firsts)}
        self.rows = np.sort(list(distinct.values())[:READ_ROWS]).astype(int)
        clauses = [[_words(c) for c in _CLAUSE.findall(texts[row][:READ_CHARACTERS])] for row in self.rows]
        holders = Counter(chain.from_iterable({w.lower() for w in chain(*text)} for text in clauses))
        # In another language, short words that many texts hold stand in for a list of function words.
        is_english = sum(holders[word] for word in FOR_TOPICS) > ENGLISH_SHARE * holders.total()
        common = {word for word, count in holders.items() if len(word) <= 3 and count > 0.1 * len(clauses)}
        # Words that nearly every text holds, such as those of a greeting, would only pad a name.
        everywhere = {word for word, count in holders.items() if count * LEAST_LIFT > len(clauses)}
        self.stop_words = FOR_TOPICS | everywhere | (set() if is_english else common)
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
        """Yield each run of a clause's `words`: its key, its spelling, and whether it stands alone."""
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

    def distinctive(self, members: np.ndarray, count: int) -> Candidates:
        """Return up to `count` phrases that several of the rows `members` hold, and other rows less often."""
        rows = np.flatnonzero(np.isin(self.rows, members))
        inside = self.presence[rows].sum(axis=0)
        found = np.flatnonzero(inside >= FEWEST_HOLDERS)
        lift = np.log(inside[found] / self.holders[found] * len(self.rows) / max(1, len(rows)))
        lift *= lift > np.log(LEAST_LIFT)
        # Single words are far commoner, and would otherwise take every place.
        scores = np.sqrt(inside[found]) * lift * np.exp(-10 * self.penalties[found])
        ranked = (n for n in found[np.argsort(-scores, kind="stable")[: (scores > 0).sum()]])
        places = np.array([n for n in ranked if not _stutters(self.phrases[n])][:count], int)
        return places, COMMONNESS * np.sqrt(inside[places] / max(1, len(rows))) - self.penalties[places]


def propose_names(
    phrases: Phrases,
    candidates: Sequence[Candidates],
    members: Sequence[np.ndarray],
    is_topic: Sequence[bool],
    vectors: np.ndarray,
    encode: Callable[[list[str]], np.ndarray],
) -> list[list[str]]:
    """Return the best names of each group, best first.

    A good name lies nearer to its own rows than the other topics' names do, and draws few of their rows away.

    Args:
        phrases: The corpus's.
        candidates: For each group, the phrases to choose from.
        members: For each group, whether each row belongs to it.
        is_topic: Whether each group is a topic, and not a node that only another cut shows.
        vectors: The rows'.
        encode: Gives the vectors of phrases.
    """
    used = np.unique(np.concatenate([places for places, _ in candidates]))
    cosines = encode([phrases.phrases[place] for place in used]) @ vectors.T
    offered = [cosines[used.searchsorted(places)] for places, _ in candidates]
    topics = [n for n, rows in enumerate(members) if is_topic[n] and len(offered[n]) and rows.any()]
    # Each topic's name so far, as its cosine with every row.
    named = {
        n: offered[n][(offered[n] @ members[n] / members[n].sum() + candidates[n][1]).argmax()]
        for n in topics
    }

    def ranked(n: int) -> np.ndarray:
        others = [named[topic] for topic in topics if not (members[topic] & members[n]).any()]
        wins = expit((offered[n] - np.max(others or [np.zeros(len(vectors))], axis=0)) / SOFTNESS)
        f1 = 2 * wins @ members[n] / (wins.sum(axis=1) + members[n].sum() + 1e-9)
        return np.argsort(-(f1 + candidates[n][1]), kind="stable")

    for n in topics * 2:
        named[n] = offered[n][ranked(n)[0]]
    return [
        [phrases.phrases[place] for place in places[ranked(n)[:KEPT_NAMES]]]
        for n, (places, _) in enumerate(candidates)
    ]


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
