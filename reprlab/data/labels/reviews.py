"""What people made of a model's labels: which answers are a fair sample, and how often it was right."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import betaincinv

from reprlab.data.cells import PATH_SEPARATOR
from reprlab.data.corpus import ADDED, CHECKED, PICKED, REFUSED
from reprlab.data.labels.history import PERSON, History, LabelEntry, Labels, folded
from reprlab.data.labels.keys import text_key
from reprlab.data.labels.observing import after_renames

# The share of a batch's refusals, answers or checks that must be labelled for them to be a fair sample.
NEARLY_ALL = 0.95
# Older batches' checks are dropped once the newer have this many, since text changes.
RECENT_CHECKS = 500
# An entry, after its place in the history.
Placed = tuple[int, LabelEntry]


class Reviews:
    """The rows that a model routed before any person had labelled them.

    Args:
        history: The corpus's history.
        places: The number of the row that each key stands for.
        texts: The text of each row.
    """

    def __init__(self, history: History, places: Mapping[str, int], texts: Sequence[str]) -> None:
        self.history, self.places, self.texts = history, places, texts
        # By each row's key: the last label of a model, and where the first word of a person stands.
        self.routed, self.labelled = dict[str, Placed](), dict[str, int]()
        # By each row's key and column: the last word of a person.
        self.answers: dict[tuple[str, str], Placed] = {}
        # By batch, row's key and column: the labels that were drawn for a check.
        self.drawn: dict[str, dict[str, dict[str, Placed]]] = {}
        given = [(place, entry) for place, entry in enumerate(history.entries) if entry.via == "predict"]
        # A row is also known by its text, since `predict` may have been given no ids.
        self.keys = {text_key(texts[row]): key for key, row in places.items() if given}
        self.keys |= {key: key for key in places}
        for place, entry in enumerate(history.entries if given else ()):
            stands = entry.via == "export" or (entry.via == "correction" and not entry.until)
            for name in (entry.row, *entry.matches) if stands and entry.by == PERSON and entry.labels else ():
                self.labelled.setdefault(key := self.keys.get(name, name), place)
                self.answers[key, entry.column] = place, entry
        for place, entry in given:
            if self.labelled.get(key := self._key_of(place, entry), place) >= place:
                self.routed[key] = place, entry
                if entry.chance:
                    self.drawn.setdefault(entry.batch, {}).setdefault(key, {})[entry.column] = place, entry

    @cached_property
    def checks(self) -> dict[str, dict[str, Placed]]:
        """The latest random checks, by key and column. A batch counts once nearly all are answered.

        Someone who answers only some would answer the mistakes.
        """
        found: dict[str, dict[str, Placed]] = {}
        for sample in reversed(self.drawn.values()):
            answered = {key: drawn for key, drawn in sample.items() if self._is_answered(key)}
            if len(answered) >= NEARLY_ALL * len(sample) and len(found) < RECENT_CHECKS:
                found = answered | found
        # Where a file was routed twice, the output that she answered counts.
        return {
            key: self.drawn.get(self.history.entries[self.labelled[key]].batch, {}).get(key, drawn)
            for key, drawn in found.items()
        }

    def marks(self) -> dict[int, str]:
        """Return a mark for each of the rows that a person has labelled since.

        It is CHECKED for one of `checks`. Otherwise it is PICKED for an answer of which people looked at only
        some; REFUSED for a refusal of which they labelled all, and ADDED if only some; and "" for an answer
        if they went through the whole batch.
        """
        sides = {key: (entry.batch, bool(entry.labels)) for key, (_, entry) in self.routed.items()}
        sizes, done = (
            Counter(sides.values()),
            Counter(side for key, side in sides.items() if key in self.labelled),
        )

        def mark(batch: str, was_answered: bool) -> str:
            refusals, answers = (
                done[batch, side] >= NEARLY_ALL * sizes[batch, side] for side in (False, True)
            )
            if not was_answered:
                return REFUSED if refusals else ADDED
            return PICKED if not answers else "" if refusals else ADDED

        return {
            self.places[key]: CHECKED if key in self.checks else mark(*side)
            for key, side in sides.items()
            if self._is_answered(key)
        }

    def live_precision(self, column: str, labels: Sequence[Sequence[str]]) -> dict[str, Any]:
        """Return the data report's part on checks, given each row's `labels` in a `column`.

        A check counts by the inverse of its chance (Horvitz and Thompson 1952). The interval is Clopper and
        Pearson's, for as many equal checks as would be worth the same.
        """
        if not self.drawn:
            return {}
        renames = [
            (n, e) for n, e in enumerate(self.history.entries) if e.via == "rename" and e.column == column
        ]
        weights, right = [], []
        for key, drawn in self.checks.items():
            if column not in drawn or (key, column) not in self.answers:
                continue
            place, entry = drawn[column]
            if given := after_renames(entry.labels, (rename for later, rename in renames if later > place)):
                weights.append(1 / entry.chance)
                # A row whose shorter path was accepted has no class.
                right.append(_agrees(given, labels[self.places[key]] or self.answers[key, column][1].labels))
        waiting = {key for sample in self.drawn.values() for key in sample if not self._is_answered(key)}
        found: dict[str, Any] = {"checked": len(self.checks), "waiting": len(waiting), "routed": len(weights)}
        if weights:
            share, count = np.average(right, weights=weights), sum(weights) ** 2 / np.square(weights).sum()
            hits, misses = share * count, (1 - share) * count
            low = betaincinv(hits, misses + 1, 0.025) if any(right) else 0
            high = 1 if all(right) else betaincinv(hits + 1, misses, 0.975)
            found |= {
                "precision": round(float(share), 4),
                "low": round(float(low), 4),
                "high": round(float(high), 4),
            }
        return found

    def _key_of(self, place: int, entry: LabelEntry) -> str:
        """Return the key of the row that a model's `entry`, at this `place`, is about."""
        if entry.row not in self.places:
            return entry.rows[-1] if entry.rows[-1] in self.places else self.keys.get(entry.row, entry.row)
        # A file that numbers its own rows meets the export's ids by accident.
        is_other = text_key(self.texts[self.places[entry.row]]) != (text := entry.rows[-1])
        is_apart = text in self.places or self.labelled.get(entry.row, place) < place
        return text if is_other and is_apart else entry.row

    def _is_answered(self, key: str) -> bool:
        return key in self.labelled and key in self.places


def _agrees(given: Labels, labels: Sequence[str]) -> bool:
    """Return whether a model's labels are a person's, or a shorter path of the same class."""
    ours, theirs = folded(given), folded(labels)
    return ours == theirs or (
        len(ours) == len(theirs) == 1 and min(theirs).startswith(min(ours) + PATH_SEPARATOR)
    )
