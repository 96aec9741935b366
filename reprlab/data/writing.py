"""Rows for people: CSV, Excel, Parquet or JSON Lines, in which users' text stays text."""

import csv
import json
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd

from reprlab.errors import InputError
from reprlab.files import replacing
from reprlab.terminal import inert

SUFFIXES = (".csv", ".xlsx", ".parquet", ".jsonl")


def check_table_path(path: Path) -> None:
    """Raise InputError if no table can be written to `path`."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: the name must end in one of {', '.join(SUFFIXES)}.")


def column_names(path: Path) -> list[str] | None:
    """Return the columns of a table as `write_tables` writes it, or None if `path` holds no such table."""
    readers: dict[str, Any] = {
        ".csv": partial(pd.read_csv, nrows=0),
        ".xlsx": partial(pd.read_excel, nrows=0),
        ".jsonl": partial(pd.read_json, lines=True, nrows=1),
        ".parquet": pd.read_parquet,
    }
    with suppress(ValueError, OSError, BadZipFile):
        return list(readers[path.suffix.lower()](path).columns)
    return None


def beside(rows: pd.DataFrame, added: pd.DataFrame, prefix: str) -> pd.DataFrame:
    """Return `rows` with the columns of `added` after their own. A name that is taken gets `prefix`."""
    names = {}
    for name in added.columns:
        names[name] = name
        while names[name] in rows.columns:
            names[name] = f"{prefix}_{names[name]}"
    return pd.concat(
        [rows.reset_index(drop=True), added.rename(columns=names).reset_index(drop=True)], axis=1
    )


def write_tables(tables: Mapping[str, pd.DataFrame], path: Path) -> list[Path]:
    """Write tables in the format that `path` ends in.

    Args:
        tables: Each table by its name. A workbook gets a sheet for each.
        path: The first table's file. In other formats the rest lie beside it, as `<stem>.<name><suffix>`.

    Returns:
        The files that were written.
    """
    check_table_path(path)
    if path.suffix.lower() == ".xlsx":
        with replacing(path) as fresh:
            _write_workbook(tables, fresh)
        return [path]
    places = [
        path,
        *(path.with_suffix(f".{name.replace(' ', '_')}{path.suffix}") for name in list(tables)[1:]),
    ]
    for table, place in zip(tables.values(), places, strict=True):
        with replacing(place) as fresh:
            _WRITERS[path.suffix.lower()](table, fresh)
    return places


def _flat(cell: Any) -> Any:
    if isinstance(cell, list) and all(isinstance(item, str) for item in cell):
        return " | ".join(cell)
    if isinstance(cell, list | dict | bytes):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return None if pd.isna(cell) else cell


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = (table.columns, *table.itertuples(index=False))
        csv.writer(file).writerows([inert(_flat(cell)) for cell in row] for row in rows)


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    mixed = [name for name in table if pd.api.types.infer_dtype(table[name]) in ("mixed", "mixed-integer")]
    table = table.copy()
    for name in mixed:  # a Parquet column has one type
        if not table[name].map(lambda cell: cell is None or isinstance(cell, list)).all():
            table[name] = table[name].map(lambda cell: None if _flat(cell) is None else str(_flat(cell)))
    table.to_parquet(path, index=False)


def _write_json_lines(table: pd.DataFrame, path: Path) -> None:
    table.to_json(path, orient="records", lines=True, force_ascii=False, date_format="iso")


def _write_workbook(tables: Mapping[str, pd.DataFrame], path: Path) -> None:
    from xlsxwriter import Workbook

    # Her text stays text, whatever it looks like.
    options = {
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "default_date_format": "yyyy-mm-dd hh:mm",
    }
    with Workbook(path, options | {"constant_memory": True, "nan_inf_to_errors": True}) as book:
        for name, table in tables.items():
            sheet = book.add_worksheet(name)
            sheet.add_write_handler(str, type(sheet).write_string)
            sheet.freeze_panes(1, 0)
            for number, row in enumerate(chain([table.columns], table.itertuples(index=False))):
                cells = (
                    cell.isoformat() if getattr(cell, "tzinfo", None) else cell for cell in map(_flat, row)
                )
                if sheet.write_row(number, 0, list(cells)):
                    raise InputError(
                        "A sheet holds 1,048,576 rows and 16,384 columns, and a cell 32,767 characters. "
                        "This needs more, so write .csv or .parquet."
                    )


_WRITERS = {".csv": _write_csv, ".parquet": _write_parquet, ".jsonl": _write_json_lines}
