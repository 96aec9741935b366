"""How themes differ between groups of rows, between periods and in a rating, with a test of each."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from scipy.special import stdtr
from scipy.stats import hypergeom

from reprlab.data.cells import cell_text, is_blank
from reprlab.data.readers.dates import parse_times
from reprlab.data.readers.rows import parse_labels
from reprlab.data.readers.spellings import Spellings
from reprlab.errors import InputError

MAX_PERIODS, MOST_GROUPS, OTHERS = 12, 30, "(others)"
# A mean of fewer ratings is not tested.
FEWEST_RATINGS = 20
_RATING = re.compile(r"\s*([-+]?\d+(?:[.,]\d+)?)(?![\d.,:-]\d)")


@dataclass(frozen=True)
class Grouping:
    """Groups of rows, such as services or months: their `names`, and whether each row is in each."""

    names: Sequence[str | int]
    members: np.ndarray

    @classmethod
    def by_value(cls, cells: Sequence) -> "Grouping":
        """Return a group for each of the commonest values of a column. The rest are one group."""
        values = [parse_labels(cell, None, f"Row {number}") for number, cell in enumerate(cells, 1)]
        spelled = Spellings.of(Counter(chain.from_iterable(values)), {}).classes
        sizes = Counter(str(spelled[name]) for names in values for name in names)
        places = {name: place for place, (name, _) in enumerate(sizes.most_common(MOST_GROUPS))}
        members = np.zeros((len(cells), len(places) + (len(sizes) > len(places))), bool)
        for row, names in enumerate(values):
            members[row, [places.get(str(spelled[name]), -1) for name in names]] = True
        return cls([*places, OTHERS][: members.shape[1]], members)

    @classmethod
    def by_period(cls, cells: Sequence, day_first: bool | None = None) -> "Grouping":
        """Return up to twelve equal periods of dates or years: months, quarters or longer ones."""
        filled, times = (
            [row for row, cell in enumerate(cells) if not is_blank(cell)],
            np.full(len(cells), np.nan),
        )
        if not filled:
            return cls([], np.zeros((len(cells), 0), bool))
        times[filled] = parse_times([(cells[row], f"Row {row + 1}") for row in filled], day_first)
        # A placeholder such as 1900-01-01 would put all other rows into one period.
        low, high = np.quantile(times[filled], [0.02, 0.98], method="nearest")
        times[np.abs(times - (low + high) / 2) > 2 * (high - low) + 1] = np.nan
        filled = np.flatnonzero(np.isfinite(times)).tolist()
        are_whole = np.array_equal(times[filled], times[filled].round())
        steps = [1 / 12, 1 / 4] * (not are_whole) + [
            size * 10**power for power in range(18) for size in (1, 2, 5)
        ]
        for step in steps:
            numbers = np.floor(times / step + 1e-9)
            if np.nanmax(numbers) - np.nanmin(numbers) < MAX_PERIODS:
                break
        periods, names = np.arange(np.nanmin(numbers), np.nanmax(numbers) + 1), list[str | int]()
        for year, part in (
            divmod(int(period), round(1 / step)) if step < 1 else (int(period * step), 0)
            for period in periods
        ):
            names.append(
                year if step >= 1 else f"{year}-Q{part + 1}" if step == 1 / 4 else f"{year}-{part + 1:02}"
            )
        return cls(names, numbers[:, None] == periods)

    def changes(self) -> list[tuple[np.ndarray, np.ndarray, str]]:
        """Return the comparisons of periods: the last with all earlier, and the later half with the earlier.

        Each has the later rows, the earlier rows, and the words for the later.
        """
        used = np.flatnonzero(self.members.any(axis=0))
        found: list[Any] = []
        for cut in sorted({len(used) // 2, len(used) - 1} - {0, -1}):
            later, earlier = (self.members[:, part].any(axis=1) for part in (used[cut:], used[:cut]))
            name = self.names[used[cut]]
            found.append((later, earlier, f"{'in' if cut == len(used) - 1 else 'since'} {name}"))
        return found


def share_test(
    touched: np.ndarray, inside: np.ndarray, outside: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each theme's share of the rows `inside` and of those `outside`, and Fisher's p-value."""
    hits, others, sizes = (
        touched[inside].sum(axis=0),
        touched[outside].sum(axis=0),
        (inside.sum(), outside.sum()),
    )
    if not all(sizes):
        return hits / max(1, sizes[0]), others / max(1, sizes[1]), np.ones(len(hits))
    chance = hypergeom(sum(sizes), hits + others, sizes[0])
    return (
        hits / sizes[0],
        others / sizes[1],
        np.minimum(1, 2 * np.minimum(chance.cdf(hits), chance.sf(hits - 1))),
    )


def ratings_in(cells: Sequence, column: str) -> np.ndarray:
    """Return the number that each cell begins with, as in `4`, `4,5` or `4 - Good`, or NaN."""
    texts = [cell_text(cell, f"Row {number}") for number, cell in enumerate(cells, 1)]
    found = np.array(
        [float(m[1].replace(",", ".")) if (m := _RATING.match(text)) else np.nan for text in texts]
    )
    if 2 * np.isfinite(found).sum() <= sum(map(bool, texts)):
        raise InputError(
            f"tone: most cells of {column!r} hold no number. Give a column of ratings, such as 1 to 5."
        )
    return found


def rating_test(touched: np.ndarray, ratings: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each theme's mean rating, that of the other rows, and the p-value of Student's test."""
    touched, ratings = touched[np.isfinite(ratings)], ratings[np.isfinite(ratings)]
    sizes, total, centred = touched.sum(axis=0), len(ratings), ratings - ratings.sum() / max(1, len(ratings))
    with np.errstate(divide="ignore", invalid="ignore"):
        inside, outside = ratings @ touched / sizes, ratings @ ~touched / (total - sizes)
        correlation = centred @ touched / np.sqrt(centred @ centred * sizes * (total - sizes) / max(1, total))
        statistic = np.abs(correlation) * np.sqrt((total - 2) / (1 - correlation**2).clip(1e-12))
    is_tested = (np.minimum(sizes, total - sizes) >= FEWEST_RATINGS) & np.isfinite(statistic)
    return inside, outside, np.where(is_tested, 2 * stdtr(max(1, total - 2), -np.nan_to_num(statistic)), 1.0)
