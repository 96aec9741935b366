"""Folds for cross-validation, which stands in for a validation split that is too small to choose on."""

from itertools import chain

import numpy as np

from reprlab.data.corpus import Split

FOLDS = 5
# Validation is enough with this many labelled groups, and this many for each class.
ENOUGH_GROUPS, ENOUGH_PER_CLASS = 300, 3
# No further fold is scored once this many rows have been, which bounds the cost on a large training split.
ENOUGH_ROWS = 2000
# The most rows of one group that are scored, or a hundredth of all. A text that stands hundreds of times
# would otherwise decide the score, in the one fold that has never seen it.
MOST_OF_A_GROUP = 20
# The rows to learn from, and the rows to score.
Fold = tuple[np.ndarray, np.ndarray]


def fold_numbers(
    groups: np.ndarray, labels: list[list[str]], seed: int = 0, count: int = FOLDS
) -> np.ndarray:
    """Return one of `count` folds for each row. A group stays whole, and each class is dealt out evenly."""
    _, firsts, members = np.unique(groups, return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(seed).permutation(len(firsts)).tolist()
    dealt = np.empty(len(firsts), int)
    dealt[sorted(shuffled, key=lambda group: labels[firsts[group]])] = np.arange(len(firsts)) % count
    return dealt[members]


def choosing_folds(train: Split, validation: Split, column: str) -> list[Fold]:
    """Return folds of the rows that have a label in `column`, or none if validation is enough to choose on.

    Rows are numbered through `train` and then `validation`. A corpus without validation labels has asked
    for nothing to be chosen, and gets none either.
    """
    labels, held_out = train.labels(column), validation.labels(column) if len(validation) else []
    if not any(held_out):
        return []
    enough = max(ENOUGH_GROUPS, ENOUGH_PER_CLASS * len(set(chain.from_iterable(labels))))
    if len(np.unique(validation.groups[list(map(bool, held_out))])) >= enough:
        return []
    labels, groups = labels + held_out, train.followed_by(validation).groups
    rows = np.flatnonzero(list(map(bool, labels)))
    numbers = fold_numbers(groups[rows], [labels[row] for row in rows])
    is_asked = _place_in_group(groups[rows]) < max(MOST_OF_A_GROUP, len(rows) // 100)
    folds = [(rows[numbers != number], rows[(numbers == number) & is_asked]) for number in np.unique(numbers)]
    return folds[: -(-ENOUGH_ROWS * FOLDS // is_asked.sum())] if len(folds) > 1 else []


def _place_in_group(groups: np.ndarray) -> np.ndarray:
    order = np.argsort(groups, kind="stable")
    return (np.arange(len(groups)) - groups[order].searchsorted(groups[order]))[np.argsort(order)]
