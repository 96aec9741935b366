"""How topics spread over classes and over time."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd

from reprlab.data.cells import Wanted, is_blank
from reprlab.data.readers.dates import parse_times
from reprlab.data.readers.rows import parse_labels
from reprlab.data.readers.spellings import Spellings

MAX_PERIODS = 12


def column(rows: pd.DataFrame, name: str) -> list:
    """Return the cells of the column `name`, found as a corpus's columns are."""
    return rows.iloc[:, Wanted((name,)).locate(list(rows.columns), "The file")[name]].tolist()


def by_class(assigned: pd.DataFrame, labels: Sequence) -> pd.DataFrame:
    """Return a row for each class and `assigned` topic, with its `rows` and `share` of the class."""
    classes = [list(parse_labels(cell, None, f"Row {number}")) for number, cell in enumerate(labels, 1)]
    spelled = Spellings.of(Counter(chain.from_iterable(classes)), {}).classes
    classes = [[str(spelled[name]) for name in names] for names in classes]
    return _shares(assigned.assign(label=classes).explode("label"), "label")


def over_time(assigned: pd.DataFrame, times: Sequence, day_first: bool | None = None) -> pd.DataFrame:
    """Return the table of `by_class` for up to twelve equal periods of `times`, which are years or dates."""
    day = 1 / 366
    filled = [row for row, time in enumerate(times) if not is_blank(time)]
    values = np.full(len(times), np.nan)
    values[filled] = parse_times([(times[row], f"Row {row + 1}") for row in filled], day_first)
    span = np.nanmax(values) - np.nanmin(values) if np.isfinite(values).any() else 0
    whole = np.allclose(np.nan_to_num(values), np.nan_to_num(values).round(), rtol=0, atol=day / 2)
    parts_of_year = [] if whole else [1 / 12, 1 / 4]
    steps = parts_of_year + [size * 10**power for power in range(18) for size in (1, 2, 5)]
    step = next(size for size in steps if span / size < MAX_PERIODS)
    starts = np.floor(values / step + 1e-9) * step
    names = [
        None if np.isnan(s) else f"{int(s)}-{round(s % 1 * 12) + 1:02}" if step < 1 else int(s)
        for s in starts
    ]
    return _shares(assigned.assign(period=pd.Series(names, dtype=object)), "period")


def _shares(table: pd.DataFrame, key: str) -> pd.DataFrame:
    counts = table.groupby([key, "topic", "name"]).size().rename("rows").reset_index()
    counts["share"] = (counts["rows"] / counts.groupby(key)["rows"].transform("sum")).round(4)
    return counts.sort_values([key, "rows"], ascending=[True, False], ignore_index=True)
