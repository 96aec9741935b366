"""How topics spread over classes and over time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from reprlab.data.readers.extras import parse_time
from reprlab.data.readers.grids import Wanted, is_blank
from reprlab.data.readers.rows import parse_labels

MAX_PERIODS = 12


def column(rows: pd.DataFrame, name: str) -> list:
    """Return the cells of the column `name`, found as a corpus's columns are."""
    return rows.iloc[:, Wanted((name,)).locate(list(rows.columns), "The file")[name]].tolist()


def by_class(assigned: pd.DataFrame, labels: Sequence) -> pd.DataFrame:
    """Return a row for each class and `assigned` topic, with its `rows` and `share` of the class."""
    classes = [list(parse_labels(cell, None, f"Row {number}")) for number, cell in enumerate(labels, 1)]
    return _shares(assigned.assign(label=classes).explode("label"), "label")


def over_time(assigned: pd.DataFrame, times: Sequence) -> pd.DataFrame:
    """Like `by_class`, for up to twelve equal periods of `times`, which are years or dates."""
    day = 1 / 366
    values = np.array([np.nan if is_blank(t) else parse_time(t, f"Row {n}") for n, t in enumerate(times, 1)])
    span = np.nanmax(values) - np.nanmin(values) if np.isfinite(values).any() else 0
    whole = np.allclose(np.nan_to_num(values), np.nan_to_num(values).round(), rtol=0, atol=day / 2)
    steps = [1 / 12, 1 / 4] * (not whole) + [size * 10**power for power in range(18) for size in (1, 2, 5)]
    step = next(size for size in steps if span / size < MAX_PERIODS)
    starts = np.floor((values + day * (step < 1)) / step + 1e-6) * step
    names = [
        None if np.isnan(s) else f"{int(s)}-{round(s % 1 * 12) + 1:02}" if step < 1 else int(s)
        for s in starts
    ]
    return _shares(assigned.assign(period=pd.Series(names, dtype=object)), "period")


def _shares(table: pd.DataFrame, key: str) -> pd.DataFrame:
    counts = table.groupby([key, "topic", "name"]).size().rename("rows").reset_index()
    counts["share"] = (counts["rows"] / counts.groupby(key)["rows"].transform("sum")).round(4)
    return counts.sort_values([key, "rows"], ascending=[True, False], ignore_index=True)
