"""Dates are read as people write them, and their order is never guessed."""

from datetime import datetime

import pandas as pd
import pytest

import reprlab


def months(*times, **keys):
    """Return the month of each time, counted from the start of 2024."""
    table = pd.DataFrame({"text": [f"word{n}" for n in range(len(times))], "at": times})
    corpus = reprlab.read_corpus(table, time="at", time_step=1 / 12, test_size=0, validation_size=0, **keys)
    return [round((time - 2024) * 12) + 1 for time in corpus.train.extra("time")]


@pytest.mark.parametrize(
    ("times", "day_first", "expected"),
    [
        (
            ["12/Mar/24 9:41 AM", "31 January 2024", "2024-05-06T10:00:00Z", datetime(2024, 7, 1)],
            None,
            [3, 1, 5, 7],
        ),
        (["03/04/2024", "13/05/2024"], None, [4, 5]),
        (["03/04/2024", "05/13/2024"], None, [3, 5]),
        (["03.04.2024"], True, [4]),
        (["Mon 03/04/2024"], True, [4]),
        (["10:30 03/04/2024", "Wednesday, 03.04.24"], True, [4, 4]),
        (["2024-03-04", "03/04/2024"], True, [3, 4]),
        (["20240131", "20240704"], None, [1, 7]),
        ([20240131, 20240704], None, [1, 7]),
    ],
)
def test_dates_are_read_as_meant(times, day_first, expected):
    assert months(*times, day_first=day_first) == expected


@pytest.mark.parametrize(
    ("times", "day_first", "cause"),
    [
        (["03/04/2024"], None, "day and month could be swapped"),
        (["Mon 03/04/2024"], None, "day and month could be swapped"),
        (["24-03-12"], None, "the order may be day first or year first"),
        (["13/01/2022", "1/31/2022"], None, "orders are mixed"),
        (["13/01/2022", "1/31/2022", "2/3/2022"], None, "orders are mixed"),
        (["1/31/2022"], True, "`day_first` is true"),
    ],
)
def test_an_unclear_order_is_named(times, day_first, cause):
    with pytest.raises(reprlab.InputError, match=cause):
        months(*times, day_first=day_first)
