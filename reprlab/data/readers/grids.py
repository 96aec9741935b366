"""Rows of cells under a header: what CSV, TSV and spreadsheets have in common."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from reprlab.data.cells import Wanted, is_blank
from reprlab.errors import InputError

HEADER_SEARCH_ROWS = 50

# The row's number in its file, and its values by the column names that were asked for.
Record = tuple[int, dict[str, Any]]
GridRow = tuple[int, Sequence[Any]]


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
    wanted.layout["header"] = number if header else None
    first = list(islice(filled, 2))
    # Qualtrics puts each question, and then its import id, below the header.
    is_survey = len(first) == 2 and any(str(cell).startswith('{"ImportId"') for cell in first[1][1])
    filled = filled if is_survey else chain(first, filled)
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
    """Return the first early row that has the wanted columns.

    If none has, return the fullest one, so that the error can list its names.
    """
    above = []
    for row in islice(filled, HEADER_SEARCH_ROWS):
        if wanted.all_in(row[1]):
            return row
        above.append(row)
    further = islice(filled, 100 * HEADER_SEARCH_ROWS)
    if late := next((number for number, cells in further if wanted.all_in(cells)), 0):
        raise InputError(
            f"{name}: the header is on row {late}, past the limit of {HEADER_SEARCH_ROWS} "
            "filled rows above it. "
            "Remove those rows."
        )
    return max(above, key=lambda row: sum(not is_blank(cell) for cell in row[1]), default=(0, []))
