"""Keep users' text as text, on a terminal and in a spreadsheet."""

import re
from typing import Any

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
# An amount in any locale's spelling, or a lone dash. It names no function and no cell.
_NUMBER = re.compile(r"[+-][\d.,'’ \u00a0\u202f%$€£¥]*(?:(?<=\d)[eE][+-]?\d+)?")


def plain(text: str) -> str:
    """Return `text` without the control characters that a terminal would obey."""
    return _CONTROLS.sub("\ufffd", text)


def inert(cell: Any) -> Any:
    """Return a cell for a CSV, with an apostrophe in front if a spreadsheet would run it as a formula."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def revived(cell: str) -> str:
    """Return the text that `inert` made this cell of."""
    return cell[1:] if cell[:1] == "'" and inert(cell[1:]) == cell else cell
