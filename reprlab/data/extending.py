"""Add columns to a user's own file, and change nothing else in it.

Each function takes the file, its layout as the reader found it, the row of `added` for each row number of
the file, the table `added`, and the path to write.
"""

import csv
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import pandas as pd

from reprlab.data.readers.delimited import split_lines
from reprlab.data.readers.streams import Input
from reprlab.data.writing import flat, plain_rows
from reprlab.errors import InputError
from reprlab.terminal import inert

_ROW = re.compile(r"<(\w+:|)row\b([^>]*?)(?:/>|>(.*?)</\1row>)", re.DOTALL)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_OFFICE = "http://schemas.openxmlformats.org"
MOST_COLUMNS = 16_384


def extender(kind: str, layout: Mapping[str, Any]) -> Callable[..., None] | None:
    """Return the function that extends a file of this `kind`, or None if it has to be written anew."""
    if kind in ("csv", "tsv"):
        return _delimited if layout["separator"] else None
    return (
        None
        if layout.get("is_array")
        else {"jsonl": _json_lines, "parquet": _parquet, "xlsx": _workbook}[kind]
    )


def _by_number(layout: Mapping[str, Any], places: Mapping[int, int], added: pd.DataFrame) -> dict[int, list]:
    rows = [list(map(flat, row)) for row in plain_rows(added)]
    return {layout["header"]: list(added.columns)} | {number: rows[place] for number, place in places.items()}


def _delimited(
    file: Input, layout: Mapping[str, Any], places: Mapping[int, int], added: pd.DataFrame, path: Path
) -> None:
    separator, quote, ours = layout["separator"], layout["quote"], _by_number(layout, places, added)
    with file.path.open(encoding=file.encoding, newline="") as stream:
        lines = list(stream)
    records = dict(split_lines(file, separator, quote))
    width = max(len(cells) for number, cells in records.items() if number in ours)

    def joined(cells: Iterable[Any], quoting: Any = csv.QUOTE_MINIMAL) -> str:
        # A spreadsheet that writes semicolons reads decimal commas.
        typed = (str(c).replace(".", ",") if isinstance(c, float) and separator == ";" else c for c in cells)
        csv.writer(
            text := io.StringIO(),
            delimiter=separator,
            quotechar=(quote or '"').replace("auto", '"'),
            quoting=quoting,
        ).writerow(typed)
        return text.getvalue().removesuffix("\r\n")

    for start, end in pairwise([*records, len(lines) + 1]):
        if start in ours:
            cells, record = records[start], "".join(lines[start - 1 : end - 1])
            body = record.rstrip("\r\n")
            ending, safe = record[len(body) :], [cell if cell[:1] == "'" else inert(cell) for cell in cells]
            body = (
                body
                if safe == cells
                else "\ufeff" * body.startswith("\ufeff")
                + joined(safe, csv.QUOTE_ALL if '"' in body else csv.QUOTE_MINIMAL)
            )
            body += separator * (width - len(cells)) + joined(["", *map(inert, ours[start])])
            lines[start - 1 : end - 1] = [body + ending, *[""] * (end - start - 1)]
    try:
        path.write_bytes("".join(lines).encode(file.encoding))
    except UnicodeEncodeError as error:
        raise InputError(
            f"{file} is in {file.encoding}, which has no {error.object[error.start]!r}. Write .xlsx."
        ) from None


def _json_lines(
    file: Input, layout: Mapping[str, Any], places: Mapping[int, int], added: pd.DataFrame, path: Path
) -> None:
    rows = plain_rows(added)
    with path.open("w", encoding="utf-8") as output:
        for number, line in enumerate(file.lines(), 1):
            if number in places:
                opening = line.rstrip()[:-1].rstrip()
                ours = json.dumps(
                    dict(zip(added.columns, rows[places[number]], strict=True)), ensure_ascii=False
                )
                line = f"{opening}{'' if opening.endswith('{') else ', '}{ours[1:]}\n"
            output.write(line)


def _parquet(
    file: Input, layout: Mapping[str, Any], places: Mapping[int, int], added: pd.DataFrame, path: Path
) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with pq.ParquetFile(file.path) as source:
        table = source.read()
    for name in added.columns:
        table = table.append_column(name, pa.array(added[name], from_pandas=True))
    pq.write_table(table, path)


def _workbook(
    file: Input, layout: Mapping[str, Any], places: Mapping[int, int], added: pd.DataFrame, path: Path
) -> None:
    """The sheet's XML is extended, since loading a workbook would lose its charts and computed values."""
    from openpyxl.utils import column_index_from_string

    ours, number = _by_number(layout, places, added), 0
    with zipfile.ZipFile(file.path) as book:
        sheet = book.read(layout["sheet"]).decode()
    used = set(
        re.findall(r'<(?:\w+:)?c [^>]*?\br="([A-Z]+)', sheet)
        + re.findall(r'mergeCell ref="\w+:([A-Z]+)', sheet)
    )
    if not used:  # cells need not state their places
        used = {
            _column(max(len(re.findall(r"<(?:\w+:)?c[ >/]", row[3] or "")) for row in _ROW.finditer(sheet)))
        }
    if (first := 1 + max(map(column_index_from_string, used))) + len(added.columns) > MOST_COLUMNS:
        raise InputError(f"{file} has no free columns. Write .csv.")

    def extended(row: re.Match) -> str:
        nonlocal number
        prefix, attributes = row[1], re.sub(r' spans="[^"]*"', "", row[2])
        number = int(stated[1]) if (stated := re.search(r'\br="(\d+)"', attributes)) else number + 1
        if number not in ours:
            return row[0]
        cells = (row[3] or "") + _cells(ours[number], number, first, prefix)
        return f"<{prefix}row{attributes}>{cells}</{prefix}row>"

    last = _column(first + len(added.columns) - 1)
    sheet = re.sub(r'(dimension ref="\w+:)[A-Z]+', rf"\g<1>{last}", _ROW.sub(extended, sheet), count=1)
    _rewrite(file.path, path, {layout["sheet"]: sheet})


def add_sheets(path: Path, tables: Mapping[str, pd.DataFrame]) -> None:
    """Add a sheet for each of `tables` to the workbook at `path`."""
    lists = {
        "xl/workbook.xml": "sheets",
        "xl/_rels/workbook.xml.rels": "Relationships",
        "[Content_Types].xml": "Types",
    }
    with zipfile.ZipFile(path) as book:
        parts, taken = {name: book.read(name).decode() for name in lists if tables}, book.namelist()
    for title, table in tables.items():
        number = 1 + max(map(int, re.findall(r'sheetId="(\d+)"', parts["xl/workbook.xml"]))) + len(taken)
        title += f" {number}" * (f"name={quoteattr(title)}".lower() in parts["xl/workbook.xml"].lower())
        rows = enumerate([list(table.columns), *(list(map(flat, row)) for row in plain_rows(table))], 1)
        data = "".join(f'<row r="{n}">{_cells(row, n, 1, "")}</row>' for n, row in rows)
        data = f"<sheetData>{data}</sheetData>"
        name, relations = f"worksheets/added{number}.xml", f"{_OFFICE}/officeDocument/2006/relationships"
        parts[f"xl/{name}"] = f'<worksheet xmlns="{_OFFICE}/spreadsheetml/2006/main">{data}</worksheet>'
        kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"
        entries = (
            f'sheet name={quoteattr(title[:31])} sheetId="{number}" xmlns:r="{relations}" '
            f'r:id="added{number}"',
            f'Relationship Id="added{number}" Type="{relations}/worksheet" Target="{name}"',
            f'Override PartName="/xl/{name}" ContentType="{kind}"',
        )
        for (part, tag), entry in zip(lists.items(), entries, strict=True):
            end: Any = re.search(rf"</(\w+:|){tag}>", parts[part])
            parts[part] = f"{parts[part][: end.start()]}<{end[1]}{entry}/>{parts[part][end.start() :]}"
    if tables:
        _rewrite(path, path, parts)


def _column(number: int) -> str:
    from openpyxl.utils import get_column_letter

    return get_column_letter(number)


def _cells(values: list[Any], row: int, first: int, p: str) -> str:
    """Return the XML of a row's cells from the column `first` on. `p` is the prefix of the sheet's tags."""
    cells = []
    for column, value in enumerate(values, first):
        start = f'<{p}c r="{_column(column)}{row}"'
        if isinstance(value, bool):
            cells.append(f'{start} t="b"><{p}v>{int(value)}</{p}v></{p}c>')
        elif isinstance(value, int | float):
            cells.append(f"{start}><{p}v>{value}</{p}v></{p}c>")
        elif value:  # a string is never a formula
            text = escape(_NOT_XML.sub("", str(value))[:32_767])
            cells.append(
                f'{start} t="inlineStr"><{p}is><{p}t xml:space="preserve">{text}</{p}t></{p}is></{p}c>'
            )
    return "".join(cells)


def _rewrite(source: Path, target: Path, parts: Mapping[str, str]) -> None:
    with zipfile.ZipFile(source) as book:
        contents = {name: book.read(name) for name in book.namelist() if name not in parts}
        names = dict.fromkeys([*book.namelist(), *parts])
    with zipfile.ZipFile(target, "w") as book:
        for name in names:
            book.writestr(zipfile.ZipInfo(name), parts.get(name) or contents[name], zipfile.ZIP_DEFLATED)
