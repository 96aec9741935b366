"""JSON Lines, Parquet and Excel."""

import json
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from reprlab.data.readers.archives import check_expansion
from reprlab.data.readers.grids import HEADER_SEARCH_ROWS, Record, Wanted, under_header
from reprlab.data.readers.streams import Input
from reprlab.errors import InputError, suggest


def read_json_lines(file: Input, wanted: Wanted) -> Iterator[Record]:
    """A row may omit a key, as many writers do for an empty value, but some row must have it."""
    lenient = Wanted((), wanted.required + wanted.optional)
    places_by_keys: dict[tuple[str, ...], dict[str, int]] = {}
    for number, line in enumerate(file.lines(), 1):
        if not line.strip():
            continue
        try:
            # Numbers stay as they were typed, so that the id 1.10 is not 1.1.
            row = json.loads(line, parse_float=str, parse_int=str, strict=False)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply")
            raise InputError(f"{file}, line {number}: not one whole JSON object ({cause}).") from None
        if not isinstance(row, dict):
            raise InputError(
                f"{file}, line {number}: expected one JSON object per line, not an array or value."
            )
        keys = tuple(row)
        if keys not in places_by_keys:
            places_by_keys[keys] = lenient.locate(keys, f"{file}, line {number}")
        yield number, {name: row[keys[place]] for name, place in places_by_keys[keys].items()}
    for name in wanted.required:
        if not any(name in places for places in places_by_keys.values()):
            seen = dict.fromkeys(key for keys in places_by_keys for key in keys)
            raise InputError(f"{file}: there is no column {name!r}. {suggest(name, seen)}")


def read_parquet(file: Input, wanted: Wanted) -> Iterator[Record]:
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


def read_workbook(file: Input, wanted: Wanted, sheet: str | None) -> Iterator[Record]:
    import openpyxl

    try:
        with zipfile.ZipFile(file.path) as archive:
            check_expansion(file, sum(member.file_size for member in archive.infolist()))
        with file.path.open("rb") as stream:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            chosen = _choose_sheet(book, wanted, sheet, file)
            rows = enumerate(chosen.iter_rows(values_only=True), 1)
            yield from under_header(rows, wanted, f"{file}, sheet {chosen.title!r}", ragged=True)
    except (zipfile.BadZipFile, KeyError, SyntaxError, OSError) as error:
        raise InputError(f"{file} is not a readable xlsx workbook: {error}") from None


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
