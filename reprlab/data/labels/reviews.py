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


class Reviews:
    """The rows that a model routed before any person had labelled them.

    Args:
        history: The corpus's history.
        places: The number of the row that each key stands for.
        texts: The text of each row.
    """

    def __init__(self, history: History, places: Mapping[str, int], texts: Sequence[str]) -> None:
        self.history, self.places = history, places
        # By each row's key: the last entry of a model, with its place in the history; and the same of checks.
        self.routed, self.drawn = (
            dict[str, tuple[int, LabelEntry]](),
            dict[tuple[str, str], tuple[int, LabelEntry]](),
        )
        self.labelled: dict[str, int] = {}
        given = [(place, entry) for place, entry in enumerate(history.entries) if entry.via == "predict"]
        # A row is also known by its text, since `predict` may have been given no ids.
        keys = {text_key(texts[row]): key for key, row in places.items() if given} | {
            key: key for key in places
        }
        for place, entry in enumerate(history.entries if given else ()):
            if entry.by == PERSON and entry.labels and entry.via in ("export", "correction"):
                for key in (entry.row, *entry.matches):
                    self.labelled.setdefault(keys.get(key, key), place)
        for place, entry in given:
            key = next((name for name in entry.rows if name in places), None) or keys.get(
                entry.row, entry.row
            )
            if self.labelled.get(key, place) >= place:
                self.routed[key] = place, entry
                if entry.chance:
                    self.drawn.setdefault((entry.batch, key), (place, entry))

    @cached_property
    def checks(self) -> dict[str, tuple[int, LabelEntry]]:
        """The latest random checks. A batch counts once nearly all of its own are answered.

        Someone who answers only some would answer the mistakes.
        """
        batches: dict[str, dict[str, tuple[int, LabelEntry]]] = {}
        for (batch, key), drawn in self.drawn.items():
            batches.setdefault(batch, {})[key] = drawn
        found: dict[str, tuple[int, LabelEntry]] = {}
        for sample in reversed(batches.values()):
            answered = {key: drawn for key, drawn in sample.items() if self._is_answered(key)}
            if len(answered) >= NEARLY_ALL * len(sample) and len(found) < RECENT_CHECKS:
                found = answered | found
        return found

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

    def live_precision(self, labels: Sequence[Sequence[str]]) -> dict[str, Any]:
        """Return the data report's part on checks, given each row's `labels` in the first column.

        A check counts by the inverse of its chance (Horvitz and Thompson 1952). The interval is Clopper and
        Pearson's, for as many equal checks as would be worth the same.
        """
        if not self.drawn:
            return {}
        renames = [
            (place, entry) for place, entry in enumerate(self.history.entries) if entry.via == "rename"
        ]
        weights, right = [], []
        for key, (place, entry) in self.checks.items():
            if given := after_renames(entry.labels, (rename for later, rename in renames if later > place)):
                weights.append(1 / entry.chance)
                right.append(_agrees(given, labels[self.places[key]]))
        waiting = {key for _, key in self.drawn if not self._is_answered(key)}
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

    def _is_answered(self, key: str) -> bool:
        return key in self.labelled and key in self.places


def _agrees(given: Labels, labels: Sequence[str]) -> bool:
    """Return whether a model's labels are a person's, or a shorter path of the same class."""
    ours, theirs = folded(given), folded(labels)
    return ours == theirs or (
        len(ours) == len(theirs) == 1 and min(theirs).startswith(min(ours) + PATH_SEPARATOR)
    )
