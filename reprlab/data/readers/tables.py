"""JSON Lines, Parquet and Excel."""

import json
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from reprlab.data.cells import Wanted
from reprlab.data.readers.archives import check_expansion
from reprlab.data.readers.grids import HEADER_SEARCH_ROWS, GridRow, Record, under_header
from reprlab.data.readers.streams import Input
from reprlab.errors import InputError, suggest

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
# A formula that gives an empty text has a stored value, whose type says so.
_UNCOMPUTED_CELL = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>'
)
_UNCOMPUTED = object()
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, SyntaxError, OSError)


class _Number(str):
    """A JSON number as it was typed."""


def as_stored(cell: Any) -> Any:
    """Return a cell with its JSON numbers as numbers again."""
    if isinstance(cell, dict):
        return {key: as_stored(value) for key, value in cell.items()}
    if isinstance(cell, list):
        return list(map(as_stored, cell))
    return json.loads(cell) if isinstance(cell, _Number) and len(cell) < 4000 else cell


def read_json_lines(file: Input, wanted: Wanted) -> Iterator[Record]:
    """Yield the number and the `wanted` cells of each JSON object.

    A row may omit a key, as many writers do for an empty value, but some row must have it.
    """
    lenient = Wanted((), wanted.required + wanted.optional, wanted.everything)
    wanted.layout["is_array"] = _is_array(file)
    places_by_keys: dict[tuple[str, ...], dict[str, int]] = {}
    for number, row in _json_values(file):
        if not isinstance(row, dict):
            raise InputError(f"{file}, row {number}: expected a JSON object, not an array or value.")
        keys = tuple(row)
        if keys not in places_by_keys:
            places_by_keys[keys] = lenient.locate(keys, f"{file}, row {number}")
        yield number, {name: row[keys[place]] for name, place in places_by_keys[keys].items()}
    if not places_by_keys:
        raise InputError(f"{file} is empty.")
    for name in wanted.required:
        if not any(name in places for places in places_by_keys.values()):
            seen = dict.fromkeys(key for keys in places_by_keys for key in keys)
            raise InputError(f"{file}: there is no column {name!r}. {suggest(name, seen)}")


def _is_array(file: Input) -> bool:
    return next(filter(str.strip, file.lines()), "").lstrip().startswith("[")


def _json_values(file: Input) -> Iterable[tuple[int, Any]]:
    """Return the numbered values: one for each line, or the items of an array that fills the file."""
    if _is_array(file):
        return enumerate(_parse_json("".join(file.lines()), file, 1), 1)
    lines = enumerate(file.lines(), 1)
    return ((number, _parse_json(line.rstrip(), file, number)) for number, line in lines if line.strip())


def _parse_json(text: str, file: Input, first_line: int) -> Any:
    try:
        # Numbers stay as they were typed, so that the id 1.10 is not 1.1.
        return json.loads(text, parse_float=_Number, parse_int=_Number, strict=False)
    except (ValueError, RecursionError) as error:
        line, cause = first_line + getattr(error, "lineno", 1) - 1, getattr(error, "msg", "nested too deeply")
        raise InputError(
            f"{file}, line {line}: expected one whole JSON object per line, or one array of them ({cause})."
        ) from None


def read_parquet(file: Input, wanted: Wanted) -> Iterator[Record]:
    """Yield the number and the `wanted` cells of each row of a Parquet file."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(file.path) as table:
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            check_expansion(file, sum(group.total_byte_size for group in groups))
            header = table.schema_arrow.names
            columns = {name: header[place] for name, place in wanted.locate(header, file.name).items()}
            batches = table.iter_batches(1024, columns=list(dict.fromkeys(columns.values())))
            for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
                yield number, {name: row[column] for name, column in columns.items()}
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file} is not a readable Parquet file: {error}") from None


def read_workbook(file: Input, wanted: Wanted, sheet: str | None, header: bool = True) -> Iterator[Record]:
    """Yield the number and the `wanted` cells of each row of `sheet`, or of the sheet that has them."""
    import openpyxl

    try:
        with zipfile.ZipFile(file.path) as archive:
            check_expansion(file, sum(member.file_size for member in archive.infolist()))
        with file.path.open("rb") as stream:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            chosen = _choose_sheet(book, wanted, sheet, file)
            where, part = f"{file}, sheet {chosen.title!r}", chosen._worksheet_path
            with zipfile.ZipFile(file.path) as archive:
                rows = _filled_in(chosen.iter_rows(values_only=True), archive.read(part))
            wanted.layout["sheet"] = part
            for number, row in under_header(rows, wanted, where, ragged=True, header=header):
                if lacking := [name for name in wanted.required if row[name] is _UNCOMPUTED]:
                    raise InputError(
                        f"{where}, row {number}: {lacking[0]} is a formula with no stored value. Open the "
                        "workbook in a spreadsheet program, and save it."
                    )
                yield number, {name: None if cell is _UNCOMPUTED else cell for name, cell in row.items()}
    except _UNREADABLE as error:
        raise InputError(f"{file} is not a readable xlsx workbook: {error}") from None


def sheet_names(file: Input) -> list[str]:
    """Return the names of a workbook's visible sheets."""
    import openpyxl

    try:
        with zipfile.ZipFile(file.path) as archive, file.path.open("rb") as stream:
            check_expansion(file, sum(member.file_size for member in archive.infolist()))
            sheets = openpyxl.load_workbook(stream, read_only=True).worksheets
            return [sheet.title for sheet in sheets if sheet.sheet_state == "visible"]
    except _UNREADABLE as error:
        raise InputError(f"{file} is not a readable xlsx workbook: {error}") from None


def _filled_in(rows: Iterable[tuple], sheet: bytes) -> Iterator[GridRow]:
    """Repeat a cell in the rows that it is merged over, and mark formulas that were never computed."""
    from openpyxl.utils import range_boundaries

    fills: defaultdict[int, dict[int, Any]] = defaultdict(dict)
    merged = defaultdict(list)
    for reference in _MERGED.findall(sheet):
        column, top, _, bottom = range_boundaries(reference.decode())
        merged[top].append((column, bottom))
    for reference in _UNCOMPUTED_CELL.findall(sheet):
        column, row, *_ = range_boundaries(reference.decode())
        fills[row][column] = _UNCOMPUTED
    spanning: dict[int, tuple[int, Any]] = {}
    for number, values in enumerate(rows, 1):
        cells = list(map(_unescaped, values))
        carried = {column: value for column, (bottom, value) in spanning.items() if bottom >= number}
        for column, value in (carried | fills.pop(number, {})).items() if any(cells) else ():
            cells += [None] * (column - len(cells))
            cells[column - 1] = value
        spanning |= {
            column: (bottom, cells[column - 1])
            for column, bottom in merged.pop(number, [])
            if column <= len(cells)
        }
        yield number, cells


def _unescaped(cell: Any) -> Any:
    """Return a cell with its carriage returns as line feeds.

    Excel stores a carriage return as `_x000D_`, which openpyxl leaves as it is.
    """
    return cell.replace("_x000D_\n", "\n").replace("_x000D_", "\n") if isinstance(cell, str) else cell


def _choose_sheet(book: Any, wanted: Wanted, name: str | None, file: Input) -> Any:
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some writers record a wrong size, which would cut rows off
    if name is not None:
        if name not in book.sheetnames:
            raise InputError(f"{file} has no sheet {name!r}. {suggest(name, book.sheetnames)}")
        return book[name]
    matching = [
        sheet
        for sheet in book.worksheets
        if any(map(wanted.all_in, islice(sheet.iter_rows(values_only=True), HEADER_SEARCH_ROWS)))
    ]
    matching = [sheet for sheet in matching if sheet.sheet_state == "visible"] or matching
    if len(matching) > 1:
        titles = ", ".join(repr(sheet.title) for sheet in matching)
        raise InputError(f"{file}: the sheets {titles} all have these columns. Choose one with `sheet`.")
    return (matching or book.worksheets)[0]
