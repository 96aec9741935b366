"""Cells that are neither text nor labels: a pair's score, a time, a group, and a query's grade."""

import math
from typing import Any

from reprlab.data.cells import cell_text
from reprlab.data.words import normalise
from reprlab.errors import InputError


def parse_score(value: Any, where: str) -> float:
    """Return the number in a cell of scores, or raise InputError."""
    text = cell_text(value, where)
    if (number := as_number(text)) is None:
        raise InputError(f"{where}: the score {text!r:.40} is not a number, such as 3.5.")
    return number


def parse_grade(value: Any, where: str) -> float:
    """Return the number in a cell of grades. One below 0 becomes 0: the document is no answer."""
    text = cell_text(value, where)
    if (number := as_number(text)) is None:
        raise InputError(f"{where}: the grade {text!r:.40} is not a number, such as 0, 1 or 2.")
    return max(number, 0.0)


def group_name(text: str) -> str:
    """Return one spelling for a value of the `group` column, such as a mail address."""
    return " ".join(normalise(text).split())


def time_slice(time: float, step: float) -> float:
    """Return the start of the slice of length `step` that holds `time`."""
    return round(math.floor(time / step + 1e-9) * step, 9)


def as_number(text: str) -> float | None:
    """Return the finite number that `text` spells, or None."""
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None
