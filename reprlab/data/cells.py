"""A table's cells as text, and its columns by name. Files and tables in memory are read through these."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reprlab.errors import InputError, suggest

# Stands between the fields of a query or a document, such as its subject and its body.
FIELD_BREAK = "\n\n"
# Keeps the place of an empty field, since texts are stripped.
BLANK_FIELD = "-"
OWN = "\0"


def whole_characters(text: str) -> str:
    """Return `text` without half of a surrogate pair, which JSON can spell and no UTF-8 file can store."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def cell_text(value: Any, where: str) -> str:
    """A cell as the user sees it: `NA` and `007` are text, and a spreadsheet's 3.0 is 3."""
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
    """Several columns as one text. Blank lines inside any but the last are closed, so that it splits back."""
    *heads, last = fields
    if not heads or not any(fields):
        return last
    return FIELD_BREAK.join([*(" ".join(head.split()) or BLANK_FIELD for head in heads), last or BLANK_FIELD])


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def column_key(name: Any) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


@dataclass(frozen=True)
class Wanted:
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    # Also every column as it stands, under its own name after the mark OWN. A name that comes again also
    # has OWN and its place after it.
    everything: bool = False
    # What the reader finds out about the file: its `header` row, and its `separator` or `sheet`.
    layout: dict[str, Any] = field(default_factory=dict)
    # Columns that may come several times, as Jira writes tags. Each further one has OWN and its place added.
    repeatable: tuple[str, ...] = ()

    def all_in(self, header: Sequence[Any]) -> bool:
        return set(map(column_key, self.required)) <= set(map(column_key, header))

    def locate(self, header: Sequence[Any], where: str) -> dict[str, int]:
        """Each wanted column's place. Case and surrounding spaces count only to break a tie."""
        places: dict[str, int] = {}
        for name in self.required + self.optional:
            found = [place for place, cell in enumerate(header) if column_key(cell) == column_key(name)]
            if len(found) > 1:
                found = [place for place in found if header[place] == name] or found
            if name in self.repeatable:
                places |= {f"{name}{OWN}{place + 1}": place for place in found[1:]}
            elif len(found) > 1:
                raise InputError(f"{where}: {len(found)} columns are called {name!r}. Rename all but one.")
            if found:
                places[name] = found[0]
            elif name in self.required:
                names = [str(cell).strip() for cell in header if not is_blank(cell)]
                raise InputError(f"{where}: there is no column {name!r}. {suggest(name, names)}")
        for place, cell in enumerate(header if self.everything else ()):
            own = f"{OWN}{f'column {place + 1}' if is_blank(cell) else cell}"
            places[f"{own}{OWN}{place + 1}" if own in places else own] = place
        return places
