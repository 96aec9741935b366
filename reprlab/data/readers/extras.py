"""Cells that are neither text nor labels: a pair's score, a time, a group, and a query's grade."""

import math
from datetime import datetime, timedelta
from typing import Any

from reprlab.data.readers.rows import cell_text
from reprlab.data.schema import FIELD_BREAK
from reprlab.data.words import normalise
from reprlab.errors import InputError

# Keeps the place of an empty field, since texts are stripped.
BLANK_FIELD = "-"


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


def joined_fields(cells: list[Any], where: str) -> str:
    """Several columns as one text. Blank lines inside any but the last are closed, so that it splits back."""
    *heads, last = (cell_text(cell, where) for cell in cells)
    if not any((*heads, last)):
        return ""
    return FIELD_BREAK.join([*(" ".join(head.split()) or BLANK_FIELD for head in heads), last or BLANK_FIELD])


def group_name(text: str) -> str:
    """One spelling for a value of the `group` column, such as a mail address."""
    return " ".join(normalise(text).split())


def parse_time(value: Any, where: str) -> float:
    """A number as it is, and a date in years."""
    text = cell_text(value, where)
    if (number := _number(text)) is not None:
        return number
    try:
        moment = datetime.fromisoformat(text + "-01" * (len(text) == 7))
    except ValueError:
        raise InputError(
            f"{where}: the time {text!r:.40} is neither a number nor a date written as 2024-01-31."
        ) from None
    # Months count as equal, so that steps of 0.25 and 0.5 are quarters and halves.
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
