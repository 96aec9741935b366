"""Cells that are neither text nor labels: a pair's score, a time, a group, and a query's grade."""

import math
import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from reprlab.data.cells import cell_text
from reprlab.data.words import normalise
from reprlab.errors import InputError


def parse_score(value: Any, where: str) -> float:
    text = cell_text(value, where)
    if (number := _number(text)) is None:
        raise InputError(f"{where}: the score {text!r:.40} is not a number, such as 3.5.")
    return number


def parse_grade(value: Any, where: str) -> float:
    """Grades below 0 mean, as 0 does, that the document is no answer."""
    text = cell_text(value, where)
    if (number := _number(text)) is None:
        raise InputError(f"{where}: the grade {text!r:.40} is not a number, such as 0, 1 or 2.")
    return max(number, 0.0)


def group_name(text: str) -> str:
    """One spelling for a value of the `group` column, such as a mail address."""
    return " ".join(normalise(text).split())


def parse_times(cells: Iterable[tuple[Any, str]], day_first: bool | None) -> list[float]:
    """Return a column's numbers as they are, and its dates in years. Each cell comes with its place.

    Unless `day_first` is set, any date that can be read in only one way tells the order of day and month.
    """
    texts = [(cell_text(cell, where), where) for cell, where in cells]
    readings = {text: _readings(text, where) for text, where in dict(reversed(texts)).items()}
    if day_first is None and (
        unclear := [(t, where) for t, where in texts if len(set(readings[t].values())) > 1]
    ):
        orders = {order for own in readings.values() if len(own) == 1 for order in own}
        if len(orders) != 1:
            raise InputError(
                f"{unclear[0][1]}: in {unclear[0][0]!r:.40}, day and month could be swapped. "
                "Set `day_first` to true or false, or write dates as 2024-01-31."
            )
        (day_first,) = orders
    return [readings[text].get(bool(day_first), next(iter(readings[text].values()))) for text, _ in texts]


def _readings(text: str, where: str) -> dict[bool, float]:
    """Return the time under each order that it can be in, where true is day first."""
    from dateutil.parser import parse

    if (number := _number(text)) is not None:
        return {False: number, True: number}
    short = re.match(r"(\d\d?)[-/. ]+(\d\d?)[-/. ]+\d", text)
    orders = [first for first in (False, True) if int(short[1 + first]) <= 12] if short else [False]
    try:
        moments = {
            first: parse(text, default=datetime.min, dayfirst=first, ignoretz=True) for first in orders
        }
    except (ValueError, OverflowError):
        moments = {}
    if not moments or any(moment.year == datetime.min.year for moment in moments.values()):
        raise InputError(f"{where}: the time {text!r:.40} is neither a number nor a date such as 2024-01-31.")
    return {
        first: _in_years(moments[first and bool(short)]) for first in (orders if short else (False, True))
    }


def _in_years(moment: datetime) -> float:
    """Months count as equal, so that steps of 0.25 and 0.5 are quarters and halves."""
    into_month = moment - moment.replace(day=1, hour=0, minute=0, second=0)
    return moment.year + (moment.month - 1 + into_month / timedelta(days=31)) / 12


def time_slice(time: float, step: float) -> float:
    """The start of the slice of length `step` that holds `time`."""
    return round(math.floor(time / step + 1e-9) * step, 9)


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None
