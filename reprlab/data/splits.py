"""Split names, and the draw of the splits that a corpus comes without."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reprlab.data.copies import digest
from reprlab.errors import InputError, suggest

SPLITS = ("train", "validation", "test")
SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev", "development"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}
# A split whose size comes out further than this share from what was asked for is drawn by count instead.
SIZE_TOLERANCE = 0.5


def split_named(name: str) -> str:
    """Return the split that `name` stands for, such as `validation` for `dev`, or raise InputError."""
    key = unicodedata.normalize("NFKC", name).strip().lower()
    if key not in SPLIT_NAMES:
        raise InputError(f"{name!r} is not a split. {suggest(key, SPLIT_NAMES)}")
    return SPLIT_NAMES[key]


def looks_like_ids(labels: Sequence[Sequence[str]]) -> bool:
    """Return whether nearly every one of many rows has `labels` of its own, as a column of ids would."""
    sizes = Counter(label for row in labels for label in row)
    rows = sum(map(bool, labels))
    return rows >= 100 and sum(all(sizes[label] == 1 for label in row) for row in labels if row) > 0.9 * rows


@dataclass(frozen=True)
class Draw:
    """The rows of a corpus, as far as they decide its splits. Each field has an entry for every row."""

    # Rows with one number share a split. The numbers run from 0, without gaps.
    groups: np.ndarray
    # For each group, a hash of its content. It decides the group's lot, so no other row can move it.
    keys: np.ndarray
    # How much a row counts towards a split's size. A group whose rows all count 0 stays in training.
    counts: np.ndarray
    # Each label column.
    labels: Sequence[Sequence[Sequence[str]]] = ()
    # With times, the latest groups are held out instead of random ones.
    times: np.ndarray | None = None

    def assign(self, given: Sequence[str], sizes: dict[str, float], seed: int) -> np.ndarray:
        """Return each row's split. A split that no row was `given` is drawn out of `train`.

        Args:
            given: The split that each row came with.
            sizes: How much to draw for `test` and `validation`: a count, or a share if below 1.
            seed: The seed of the draw.
        """
        names = np.array(given, dtype=object)
        for split in ("test", "validation"):
            if sizes[split] and split not in names:
                names[self._drawn(names == "train", split, sizes[split], seed)] = split
        return names

    def _drawn(self, is_free: np.ndarray, split: str, size: float, seed: int) -> np.ndarray:
        """Return whether each row is drawn, out of those that are free."""
        weights = np.bincount(self.groups, self.counts * is_free)
        total = int(weights.sum())
        if size >= max(1, total):
            raise InputError(f"{split}_size: {size} leaves none of the {total} rows to train on.")
        wanted = int(size) if size >= 1 else max(int(size * total), int(total >= 3))
        weights[self.groups[~is_free]] = 0  # a group that reaches into a given split is not drawn
        pool = np.flatnonzero(weights)
        lots = np.array([digest(f"{seed} {split} {key}") for key in self.keys[pool].tolist()]) / 2**64
        order = pool[np.lexsort([lots] if self.times is None else [lots, -self._starts()[pool]])]
        chosen = pool[lots < size]
        is_near = abs(weights[chosen].sum() - wanted) <= SIZE_TOLERANCE * wanted and len(chosen) < len(pool)
        if size >= 1 or self.times is not None or not is_near:
            chosen = _first_that_fit(order, weights, wanted)
        is_drawn = np.zeros(len(weights), bool)
        is_drawn[chosen] = True
        self._leave_every_class(is_drawn, is_free, order)
        return is_drawn[self.groups]

    def _starts(self) -> np.ndarray:
        """Return the earliest time of each group.

        A group is as old as its first row, so that no thread is held out because of a late reply.
        """
        assert self.times is not None
        starts = np.full(len(self.keys), np.inf)
        np.minimum.at(starts, self.groups, self.times)
        return starts

    def _leave_every_class(self, is_drawn: np.ndarray, is_free: np.ndarray, order: np.ndarray) -> None:
        """Give back, to each class whose rows were all drawn, its group that came last in `order`."""
        places = np.zeros(len(is_drawn), int)
        places[order] = np.arange(len(order))
        for column in self.labels:
            holders = defaultdict(list)
            for row, group in zip(
                np.flatnonzero(is_free).tolist(), self.groups[is_free].tolist(), strict=True
            ):
                for label in column[row]:
                    holders[label].append(group)
            for _, groups in sorted(holders.items()) if not looks_like_ids(column) else []:
                if is_drawn[groups].all():
                    is_drawn[groups[places[groups].argmax()]] = False


def _first_that_fit(order: np.ndarray, weights: np.ndarray, wanted: int) -> list[int]:
    """Take groups in `order` until there are enough, passing over any that is far too large."""
    chosen, total = [], 0
    for group in order[:-1].tolist():  # one group is always left to train on
        if total < wanted and total + weights[group] <= (1 + SIZE_TOLERANCE) * wanted:
            chosen.append(group)
            total += weights[group]
    if wanted and not chosen and len(order) > 2:
        return [order[weights[order].argmin()]]
    return chosen


def group_keys(groups: np.ndarray, hashes: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the hash of each group's shortest row. Forwards and replies are longer, so they change none."""
    order = np.lexsort([hashes, lengths, groups])
    return hashes[order[np.unique(groups[order], return_index=True)[1]]]


def members(names: np.ndarray) -> dict[str, np.ndarray]:
    """Return the row numbers of each split, from each row's split."""
    return {split: np.flatnonzero(names == split) for split in SPLITS}
