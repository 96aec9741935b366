"""Rows of cells under a header: what CSV, TSV and spreadsheets have in common."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from reprlab.errors import InputError, suggest

HEADER_SEARCH_ROWS = 50
OWN = "\0"

# The row's number in its file, and its values by the column names that were asked for.
Record = tuple[int, dict[str, Any]]
GridRow = tuple[int, Sequence[Any]]


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def column_key(name: Any) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


@dataclass(frozen=True)
class Wanted:
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    # Also every column as it stands, under its own name after the mark OWN.
    everything: bool = False

    def all_in(self, header: Sequence[Any]) -> bool:
        return set(map(column_key, self.required)) <= set(map(column_key, header))

    def locate(self, header: Sequence[Any], where: str) -> dict[str, int]:
        """Each wanted column's place. Case and surrounding spaces count only to break a tie."""
        places = {}
        for name in self.required + self.optional:
            found = [place for place, cell in enumerate(header) if column_key(cell) == column_key(name)]
            if len(found) > 1:
                found = [place for place in found if header[place] == name] or found
            if len(found) > 1:
                raise InputError(f"{where}: {len(found)} columns are called {name!r}. Rename all but one.")
            if found:
                places[name] = found[0]
            elif name in self.required:
                names = [str(cell).strip() for cell in header if not is_blank(cell)]
                raise InputError(f"{where}: there is no column {name!r}. {suggest(name, names)}")
        for place, cell in enumerate(header if self.everything else ()):
            own = f"{OWN}{f'column {place + 1}' if is_blank(cell) else cell}"
            places[f"{own} ({place + 1})" if own in places else own] = place
        return places


def under_header(
    rows: Iterable[GridRow], wanted: Wanted, name: str, *, ragged: bool = False, header: bool = True
) -> Iterator[Record]:
    """Skip titles and empty rows, find the header, and yield the rows below it.

    Unless `ragged`, a row that runs past the header or stops before a required column is refused: its cells
    may have shifted. Without a `header`, the columns are numbered from 1.
    """
    filled: Iterator[GridRow] = ((number, cells) for number, cells in rows if not all(map(is_blank, cells)))
    number, names = _find_header(filled, wanted, name) if header else next(filled, (0, []))
    if not names:
        raise InputError(f"{name} is empty.")
    if not header:
        filled, names = chain([(number, names)], filled), [str(place + 1) for place in range(len(names))]
    places = wanted.locate(names, f"{name}, row {number}")
    last_required = max(places[column] for column in wanted.required)
    for number, cells in filled:
        if header and len(names) > 1 and cells == names:  # files joined end to end repeat it
            continue
        if not ragged and (len(cells) <= last_required or not all(map(is_blank, cells[len(names) :]))):
            raise InputError(
                f"{name}, row {number} has {len(cells)} fields, but the header has {len(names)}. Put quotes "
                "around text that holds the separator or a line break, and remove lines that are not data."
            )
        yield (
            number,
            {column: cells[place] if place < len(cells) else None for column, place in places.items()},
        )


def _find_header(filled: Iterator[GridRow], wanted: Wanted, name: str) -> GridRow:
    """If no early row has the wanted columns, the fullest one, so that the error can list its names."""
    above = []
    for row in islice(filled, HEADER_SEARCH_ROWS):
        if wanted.all_in(row[1]):
            return row
        above.append(row)
    if late := next(
        (number for number, cells in islice(filled, 100 * HEADER_SEARCH_ROWS) if wanted.all_in(cells)), 0
    ):
        raise InputError(
            f"{name}: the header is on row {late}, past the limit of {HEADER_SEARCH_ROWS} "
            "filled rows above it. "
            "Remove those rows."
        )
    return max(above, key=lambda row: sum(not is_blank(cell) for cell in row[1]), default=(0, []))
