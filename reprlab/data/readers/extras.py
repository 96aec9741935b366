"""Cells that are neither text nor labels: a pair's score, a document's time, and a query's grade."""

import math
from datetime import date, datetime
from typing import Any

from reprlab.data.readers.rows import cell_text
from reprlab.data.schema import FIELD_BREAK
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


def parse_time(value: Any, step: float, where: str) -> float:
    """The start of its slice. A date counts in years."""
    text = cell_text(value, where)
    if (time := _number(text)) is None:
        try:
            day = datetime.fromisoformat(text + "-01" * (len(text) == 7)).date()
        except ValueError:
            raise InputError(
                f"{where}: the time {text!r:.40} is neither a number nor a date written as 2024-01-31."
            ) from None
        # Months count as equal, so that steps of 0.25 and 0.5 are quarters and halves.
        time = day.year + (day.month - 1 + (day - date(day.year, day.month, 1)).days / 31) / 12
    return round(math.floor(time / step + 1e-9) * step, 9)


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None
