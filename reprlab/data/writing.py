"""Rows for people: CSV, Excel, Parquet or JSON Lines, in which users' text stays text."""

import csv
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd

from reprlab.data.cells import RAW_COLUMN, whole_characters
from reprlab.errors import InputError
from reprlab.files import replacing
from reprlab.terminal import inert

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")


def check_table_path(path: Path) -> None:
    """Raise InputError if no table can be written to `path`."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: the name must end in one of {', '.join(SUFFIXES)}.")


def column_names(path: Path) -> list[str] | None:
    """Return the columns of a table as `write_tables` writes it, or None if `path` holds no such table."""
    readers: dict[str, Any] = {
        ".csv": partial(pd.read_csv, nrows=0),
        ".tsv": partial(pd.read_csv, nrows=0, sep="\t"),
        ".xlsx": partial(pd.read_excel, nrows=0),
        ".jsonl": partial(pd.read_json, lines=True, nrows=1),
        ".parquet": pd.read_parquet,
    }
    with suppress(ValueError, OSError, BadZipFile):
        return list(readers[path.suffix.lower()](path).columns)
    return None


def write_tables(tables: Mapping[str, Any], path: Path) -> list[Path]:
    """Write tables in the format that `path` ends in.

    Args:
        tables: Each table by its name. A workbook gets a sheet for each. None keeps the place of a file
            that is written already.
        path: The first table's file. In other formats the rest lie beside it, as `<stem>.<name><suffix>`.

    Returns:
        The files that were written.
    """
    check_table_path(path)
    if path.suffix.lower() == ".xlsx":
        with replacing(path) as fresh:
            write_workbook(tables, fresh)
        return [path]
    places = [
        path,
        *(path.with_suffix(f".{_in_a_name(name)}{path.suffix}") for name in list(tables)[1:]),
    ]
    for table, place in zip(tables.values(), places, strict=True):
        if table is not None:
            with replacing(place) as fresh:
                _WRITERS[path.suffix.lower()](table, fresh)
    return places


def plain_rows(table: pd.DataFrame) -> list[list[Any]]:
    """Return the rows of `table` as Python's own values, with None for a missing one."""

    def plain(cell: Any) -> Any:
        if isinstance(cell, str):
            return whole_characters(cell)
        cell = cell.tolist() if hasattr(cell, "tolist") else cell
        return None if not isinstance(cell, list | dict) and pd.isna(cell) else cell

    return [list(map(plain, row)) for row in table.itertuples(index=False, name=None)]


def flat(cell: Any) -> Any:
    """Return a plain cell as a spreadsheet can hold it."""
    if isinstance(cell, list) and all(isinstance(item, str) for item in cell):
        return whole_characters(" | ".join(cell))
    if isinstance(cell, list | dict | bytes):
        return whole_characters(json.dumps(cell, ensure_ascii=False, default=str))
    return cell


def headings(table: pd.DataFrame, *, distinct: bool = False) -> list[str]:
    """Return the columns' names. One that comes again has its place added only if they must be `distinct`."""
    parts = (str(name).partition(RAW_COLUMN) for name in table.columns)
    return [f"{name} ({place})" if place and distinct else name for name, _, place in parts]


def as_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Return each row of `table` as a dict of plain values."""
    names = headings(table, distinct=True)
    return [dict(zip(names, row, strict=True)) for row in plain_rows(table)]


def as_json(value: Any, **settings: Any) -> str:
    """Return `value` as JSON. Dates are written in ISO format, and other objects as strings."""
    return json.dumps(value, default=lambda item: getattr(item, "isoformat", item.__str__)(), **settings)


def _write_csv(table: pd.DataFrame, path: Path, separator: str = ",") -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = (headings(table), *plain_rows(table))
        csv.writer(file, delimiter=separator).writerows([inert(flat(cell)) for cell in row] for row in rows)


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    rows, columns = plain_rows(table), []
    for place in range(len(table.columns)):
        cells = [row[place] for row in rows]
        try:
            columns.append(pa.array(cells))
        except (pa.ArrowException, OverflowError, UnicodeError):  # a Parquet column has one type
            columns.append(pa.array([None if cell is None else str(flat(cell)) for cell in cells]))
    pq.write_table(pa.table(columns, headings(table, distinct=True)), path)


def _write_json_lines(table: pd.DataFrame, path: Path) -> None:
    lines = (as_json(record, ensure_ascii=False) + "\n" for record in as_records(table))
    path.write_text("".join(lines), encoding="utf-8", errors="backslashreplace")


def _for_a_sheet(cell: Any) -> Any:
    """Return a cell in a form that a sheet stores without loss.

    A sheet has no time zones, and rounds a number to 15 digits.
    """
    if getattr(cell, "tzinfo", None):
        return cell.isoformat()
    return str(cell) if isinstance(cell, int) and abs(cell) >= 10**15 else flat(cell)


def sheet_titles(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Return a title that a sheet may have for each of `names`, unlike the others and the `taken` ones."""
    titles, used = [], {title.lower() for title in taken}
    for name in (re.sub(r"[][:*?/\\']", " ", name).strip() for name in names):
        choices = chain([name[:31]], (f"{name[:27]} {number}" for number in count(2)))
        titles.append(next(title for title in choices if title.lower() not in used))
        used.add(titles[-1].lower())
    return titles


def write_workbook(tables: Mapping[str, pd.DataFrame], path: Path) -> None:
    """Write each of `tables` as a sheet of a new workbook."""
    from xlsxwriter import Workbook

    # The user's text stays text, whatever it looks like.
    options = {
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "default_date_format": "yyyy-mm-dd hh:mm",
    }
    with Workbook(path, options | {"constant_memory": True, "nan_inf_to_errors": True}) as book:
        for title, table in zip(sheet_titles(tables), tables.values(), strict=True):
            sheet = book.add_worksheet(title)
            sheet.add_write_handler(str, type(sheet).write_string)
            sheet.freeze_panes(1, 0)
            for number, row in enumerate([headings(table), *plain_rows(table)]):
                if sheet.write_row(number, 0, list(map(_for_a_sheet, row))):
                    raise InputError(
                        "A sheet holds 1,048,576 rows and 16,384 columns, and a cell 32,767 characters. "
                        "This needs more, so write .csv or .parquet."
                    )


_WRITERS: dict[str, Any] = {
    ".csv": _write_csv,
    ".tsv": partial(_write_csv, separator="\t"),
    ".parquet": _write_parquet,
    ".jsonl": _write_json_lines,
}


def _in_a_name(title: str) -> str:
    return re.sub(r"\W", "_", title)
