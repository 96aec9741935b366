"""Tell an export that has lost rows or classes from one that has moved on. docs/week-two.md has the rules."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from reprlab.data.corpus import LABEL_PREFIX
from reprlab.data.readers.rows import Rows
from reprlab.data.words import normalise

# Any night may take away this share of the rows.
ORDINARY_SHARE = 0.1
# A class is missing if ordinary turnover would shrink it so much with less than this chance.
RISK = 5e-5


@dataclass(frozen=True)
class Losses:
    """What an export lacks, compared with the one before."""

    rows_before: int
    rows_now: int
    rows_new: int
    lacks_rows: bool
    # For each label column, the classes that are missing, with their numbers of rows before and now.
    classes: dict[str, dict[str, tuple[int, int]]]

    def __bool__(self) -> bool:
        return self.lacks_rows or bool(self.classes)

    @property
    def fall(self) -> float:
        """The share by which the number of rows fell."""
        return max(0.0, 1 - self.rows_now / max(1, self.rows_before))


def find_losses(before: Rows, now: Rows, usual_fall: float = 0.0, busy_night: float = 0) -> Losses:
    """Compare two exports of a corpus.

    Args:
        before: The rows of the models in use.
        now: Today's rows.
        usual_fall: The share by which the number of rows falls on some ordinary nights.
        busy_night: How many rows a busy night brings. As many leave a rolling window some nights later.
    """
    old, new = Counter(before.columns["text"]), Counter(now.columns["text"])
    size, gone, arrived = max(1, old.total()), (old - new).total(), (new - old).total()
    is_gone = np.array([text not in new for text in before.columns["text"]], bool)
    # Where rows come and go at random, their balance varies as a difference of Poisson counts does.
    allowed = max(max(ORDINARY_SHARE, 2 * usual_fall) * size, 3 * (gone + arrived) ** 0.5, 1)
    replaced = max(arrived, min(busy_night, _aged_out(is_gone, (), before.times).sum()) if arrived else 0)
    turnover = min(gone / size, arrived / size + 2 * usual_fall)
    classes: dict[str, dict[str, tuple[int, int]]] = {}
    for column in before.label_columns if now.splits else ():
        labels = before.columns[LABEL_PREFIX + column]
        later = Counter(map(normalise, chain.from_iterable(now.columns.get(LABEL_PREFIX + column, ()))))
        remaining = np.ones(len(labels), bool)
        if arrived or before.times:
            remaining = ~_aged_out(is_gone, labels, before.times)
        recent = Counter(chain.from_iterable(labels[row] for row in np.flatnonzero(remaining)))
        today = dict(zip(now.columns["text"], now.columns.get(LABEL_PREFIX + column, ()), strict=False))
        renamed = renamed_classes(
            zip(labels, map(today.get, before.columns["text"]), strict=True), today.values()
        )
        missing = {
            name: (count, later[normalise(name)])
            for name, count in Counter(chain.from_iterable(labels)).most_common()
            if _is_missing(recent[name], later[normalise(name)], turnover, arrived / size)
            and name not in renamed
        }
        classes |= {column: missing} if missing else {}
    return Losses(old.total(), new.total(), arrived, bool(gone - replaced >= allowed), classes)


def renamed_classes(
    changes: Iterable[tuple[Sequence[str], Sequence[str] | None]],
    today: Iterable[Sequence[str]],
    merged: Collection[str] = (),
) -> dict[str, str]:
    """Return the new name of each class that has vanished, and whose rows now mostly have one other.

    Args:
        changes: Each earlier row's labels, and those that it has today, or None if it is gone.
        today: The labels of today's rows.
        merged: Classes that may also have joined another. Any other needs a new name that it has alone.
    """
    present, earlier = set(chain.from_iterable(today)), set[str]()
    sizes, successors = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for old, new in changes:
        earlier.update(old)
        for name in set(old) - present if new is not None else ():
            sizes[name] += 1
            successors[name].update(set(new or ()) - set(old))
    names = {
        old: new for old, found in successors.items() for new, n in found.most_common(1) if 2 * n > sizes[old]
    }
    takers = Counter(names.values())
    return {
        old: new for old, new in names.items() if old in merged or (new not in earlier and takers[new] == 1)
    }


def _aged_out(is_gone: np.ndarray, labels: Sequence[list[str]], times: Sequence[float]) -> np.ndarray:
    """Return which rows fell out of a window that rolled forward.

    They are the oldest. Without `times` they lie at one end of the file, unless that is sorted by class.
    """
    rows, aged = np.arange(len(is_gone)), np.zeros(len(is_gone), bool)
    if times:
        orders = [np.argsort(times, kind="stable")]
    else:
        changes = sum(first != second for first, second in pairwise(labels))
        orders = [rows, rows[::-1]] if changes >= 2 * len(set(map(tuple, labels))) else []
    for order in orders:
        # A text may come again, so the edge is where rows stop being mostly gone.
        edge = np.argmax(np.append(0, np.cumsum(np.where(is_gone[order], 1, -1))))
        aged[order[:edge]] = True
    return aged


def _is_missing(before: int, now: int, gone_share: float, new_share: float) -> bool:
    """Return whether a class has lost most of the rows that it should have kept, and not by chance."""
    kept_share = 1 - max(gone_share, ORDINARY_SHARE)
    if not before or (now and now >= kept_share * before / 2):
        return False
    from scipy.stats import binom, poisson

    kept = np.arange(now + 1)
    return binom.pmf(kept, before, kept_share) @ poisson.cdf(now - kept, new_share * before) < RISK
