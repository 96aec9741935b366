"""A table's cells as text, and its columns by name. Files and tables in memory are read through these."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, takewhile
from typing import Any

import numpy as np

from reprlab.errors import InputError, suggest

# Stands between the fields of a query or a document, such as its subject and its body.
FIELD_BREAK = "\n\n"
# Keeps the place of an empty field, since texts are stripped.
BLANK_FIELD = "-"
# Stands between the steps of a class in a taxonomy, and between the names of the columns that hold them.
PATH_SEPARATOR = " > "
# Marks the key of a column that is kept as the file has it. See `Wanted`.
RAW_COLUMN = "\0"


def whole_characters(text: str) -> str:
    """Return `text` without half of a surrogate pair, which JSON can spell and no UTF-8 file can store."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def cell_text(value: Any, where: str) -> str:
    """Return a cell as the user sees it: `NA` and `007` are text, and a spreadsheet's 3.0 is 3."""
    if isinstance(value, str):
        return whole_characters(str(value)).strip()
    value = value.item() if isinstance(value, np.generic) else value
    if (
        value is None
        or type(value).__name__ in ("NAType", "NaTType")
        or (isinstance(value, float) and math.isnan(value))
    ):
        return ""
    if isinstance(value, list | dict | bytes):
        raise InputError(f"{where}: expected text, but found a {type(value).__name__}.")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def joined_fields(fields: list[str]) -> str:
    """Join several columns into one text.

    Blank lines inside any field but the last are closed, so that the text splits back into them.
    """
    *leading, last = fields
    if not leading or not any(fields):
        return last
    return FIELD_BREAK.join(
        [*(" ".join(part.split()) or BLANK_FIELD for part in leading), last or BLANK_FIELD]
    )


def prefixes(path: str) -> list[str]:
    """Return a `path` cut after each of its steps, from coarse to fine."""
    return list(accumulate(path.split(PATH_SEPARATOR), lambda start, step: start + PATH_SEPARATOR + step))


def joined_levels(cells: Iterable[Any], where: str) -> str:
    """Join the `cells` of a row's levels into a path, which ends before the first blank one."""
    return PATH_SEPARATOR.join(takewhile(bool, (cell_text(cell, where) for cell in cells)))


def is_blank(cell: Any) -> bool:
    """Return whether a cell is None or only white space."""
    return cell is None or (isinstance(cell, str) and not cell.strip())


def column_key(name: Any) -> str:
    """Return the form in which column names are compared, without differences of case or spacing."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


@dataclass(frozen=True)
class Wanted:
    """The columns that a reader is asked for."""

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    # Also every column as it stands, under its own name after the mark RAW_COLUMN. A name that comes again
    # also has RAW_COLUMN and its place after it.
    everything: bool = False
    # What the reader finds out about the file: its `header` row, and its `separator` or `sheet`.
    layout: dict[str, Any] = field(default_factory=dict)
    # Columns that may come several times, as Jira writes tags. Further ones get RAW_COLUMN and their place.
    repeatable: tuple[str, ...] = ()

    def all_in(self, header: Sequence[Any]) -> bool:
        """Return whether `header` has every required column."""
        return set(map(column_key, self.required)) <= set(map(column_key, header))

    def locate(self, header: Sequence[Any], where: str) -> dict[str, int]:
        """Return each wanted column's place. Case and surrounding spaces count only to break a tie."""
        places: dict[str, int] = {}
        for name in self.required + self.optional:
            matches = [place for place, cell in enumerate(header) if column_key(cell) == column_key(name)]
            if len(matches) > 1:
                matches = [place for place in matches if header[place] == name] or matches
            if name in self.repeatable:
                places |= {f"{name}{RAW_COLUMN}{place + 1}": place for place in matches[1:]}
            elif len(matches) > 1:
                raise InputError(f"{where}: {len(matches)} columns are called {name!r}. Rename all but one.")
            if matches:
                places[name] = matches[0]
            elif name in self.required:
                names = [str(cell).strip() for cell in header if not is_blank(cell)]
                raise InputError(f"{where}: there is no column {name!r}. {suggest(name, names)}")
        for place, cell in enumerate(header if self.everything else ()):
            key = f"{RAW_COLUMN}{f'column {place + 1}' if is_blank(cell) else cell}"
            places[f"{key}{RAW_COLUMN}{place + 1}" if key in places else key] = place
        return places
