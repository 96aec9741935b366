"""Read a column of times: numbers, or dates as people write them."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from reprlab.data.cells import cell_text
from reprlab.data.readers.extras import as_number
from reprlab.errors import InputError

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = ORDERS = ("day first", "month first", "year first")
# A date of three numbers that does not begin with a year of four digits.
_SHORT_DATE = re.compile(r"(?<![\w:./-])(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d{4}|\d\d?)(?![\d:])")
_MONTH_NAME = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d{4}|\d{6})?")


def parse_times(cells: Iterable[tuple[Any, str]], day_first: bool | None) -> list[float]:
    """Return a column's numbers as they are, and its dates in years. Each cell comes with its place.

    All dates of a column are in one order. Raise InputError if they fit none, or several that disagree.
    """
    texts = [(cell_text(cell, where), where) for cell, where in cells]
    places: dict[str, str] = {}
    for text, where in texts:
        places.setdefault(text, where)
    are_compact = all(_COMPACT_DATE.fullmatch(text) for text in places if as_number(text) is not None)
    readings = {text: _readings(text, where, are_compact) for text, where in places.items()}
    order = _column_order(readings, places, day_first)
    return [readings[text][order] for text, _ in texts]


def _column_order(
    readings: Mapping[str, Mapping[str, float]], places: Mapping[str, str], day_first: bool | None
) -> str:
    """Return the order that fits every date."""
    orders = list({None: ORDERS, True: ORDERS[:1], False: ORDERS[1:]}[day_first])
    cause = f"`day_first` is {str(day_first).lower()}"
    for text, times in readings.items():
        if not (fitting := [order for order in orders if order in times]):
            raise InputError(
                f"{places[text]}: {text!r:.40} is {' or '.join(times)}, but {cause}, so the orders are "
                "mixed. Write all dates in one order, such as 2024-01-31."
            )
        if fitting != orders:
            orders, cause = fitting, f"{text!r:.40} ({places[text]}) is {' or '.join(fitting)}"
    for text, times in readings.items() if day_first is None else ():
        if len({times[order] for order in orders}) > 1:
            problem = "day and month could be swapped"
            problem = f"the order may be {' or '.join(orders)}" if YEAR_FIRST in orders else problem
            raise InputError(
                f"{places[text]}: in {text!r:.40}, {problem}. "
                "Set `day_first` to true or false, or write dates as 2024-01-31."
            )
    return orders[0]


def _readings(text: str, where: str, are_compact: bool) -> dict[str, float]:
    """Return the time that `text` stands for under each order that it can be in."""
    from dateutil.parser import parse, parserinfo

    if (number := as_number(text)) is not None and not are_compact:
        return dict.fromkeys(ORDERS, number)
    spelled = dict.fromkeys(ORDERS, text)
    if not _MONTH_NAME.search(text) and (short := _SHORT_DATE.search(text)):
        first, second, third = short.groups()
        dates = {DAY_FIRST: (third, second, first), MONTH_FIRST: (third, first, second)}
        dates |= {YEAR_FIRST: (first, second, third)} if len(first) == 2 and len(third) <= 2 else {}
        spelled = {
            order: text.replace(short[0], f"{parserinfo().convertyear(int(year))}-{month:0>2}-{day:0>2}", 1)
            for order, (year, month, day) in dates.items()
        }
    moments = {}
    for date in set(spelled.values()):
        with suppress(ValueError, OverflowError):
            moments[date] = parse(date, default=datetime.min, ignoretz=True)
    if not moments or any(moment.year == datetime.min.year for moment in moments.values()):
        raise InputError(f"{where}: the time {text!r:.40} is neither a number nor a date such as 2024-01-31.")
    return {order: _in_years(moments[date]) for order, date in spelled.items() if date in moments}


def _in_years(moment: datetime) -> float:
    """Return a `moment` in years. Months count as equal, so that steps of 0.25 are quarters."""
    into_month = moment - moment.replace(day=1, hour=0, minute=0, second=0)
    return moment.year + (moment.month - 1 + into_month / timedelta(days=31)) / 12
