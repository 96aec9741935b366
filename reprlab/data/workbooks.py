"""Add columns and sheets to a workbook.

The XML is edited in place, since loading a workbook into a library would lose its charts and computed values.
"""

import posixpath
import re
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape, quoteattr, unescape

import pandas as pd
from openpyxl.utils import column_index_from_string, get_column_letter, range_boundaries

from reprlab.data.writing import flat, plain_rows, sheet_titles

MOST_COLUMNS = 16_384
COLUMN_WIDTH = 14
_ROW = re.compile(r"<(\w+:|)row\b([^>]*?)(?:/>|>(.*?)</\1row>)", re.DOTALL)
_CELL = re.compile(r"<(\w+:|)c\b([^>]*?)(?:/>|>(.*?)</\1c>)", re.DOTALL)
_CONTENT = re.compile(r"<(?:\w+:)?(?:f\b|[vt](?: [^>]*)?>[^<])")
_COLUMN_FORMAT = re.compile(r"<(\w+:|)col\b([^>]*?)(?:/>|></\1col>)")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_OFFICE = "http://schemas.openxmlformats.org"


class NoRoom(Exception):
    """The columns cannot be put where sorting would move them along with the user's rows."""


def add_columns(source: Path, sheet_part: str, values: Mapping[Any, list[Any]], path: Path) -> None:
    """Copy the workbook `source` to `path`, with more columns beside the rows of one sheet.

    The columns are visible, and join the Table or the filter that the rows are in.

    Args:
        source: The user's workbook.
        sheet_part: The name of the sheet's XML in it.
        values: The new cells of each row, by its number. The header comes first.
        path: Where to write.
    """
    numbers, count = [number for number in values if number], len(next(iter(values.values())))
    top, bottom = min(numbers), max(numbers)
    with zipfile.ZipFile(source) as book:
        sheet = book.read(sheet_part).decode()
        tables = {name: book.read(name).decode() for name in _table_parts(book, sheet_part)}
    used, parts = _used_columns(sheet, top, bottom), {}
    first = max(used, default=0) + 1
    if around := [name for name, table in tables.items() if _bounds(table)[1] == top]:
        if len(around) > 1 or 'tableType="queryTable"' in tables[around[0]]:
            raise NoRoom
        *_, right, last_row = _bounds(table := tables[around[0]])
        first, parts[around[0]] = right + 1, _widened_table(table, values[top])
        if 'totalsRowCount="1"' in table:
            values = {number: cells for number, cells in values.items() if number != last_row}
    last = first + count - 1
    if last > MOST_COLUMNS or not used.isdisjoint(range(first, last + 1)):
        raise NoRoom
    sheet = _unhidden(_with_cells(sheet, values, first, top), first, last)
    if not around:
        sheet = _widened(sheet, "autoFilter|sortState", last)
    rewrite(source, path, parts | {sheet_part: _widened(sheet, "dimension", last)})


def _table_parts(book: zipfile.ZipFile, sheet_part: str) -> list[str]:
    """Return the names of the XML of a sheet's Tables."""
    folder, name = posixpath.split(sheet_part)
    if (relations := f"{folder}/_rels/{name}.rels") not in book.namelist():
        return []
    entries = re.findall(r'<[^<]*Type="[^"]*/table"[^>]*>', book.read(relations).decode())
    return [posixpath.normpath(posixpath.join(folder, _attribute(e, "Target"))).lstrip("/") for e in entries]


def _attribute(tag: str, name: str) -> str:
    match = re.search(rf'\s{name}="([^"]*)"', tag)
    return match[1] if match else ""


def _bounds(table: str) -> tuple[int, int, int, int]:
    """Return the left, top, right and bottom of a Table."""
    return range_boundaries(_attribute(table, "ref"))


def _cells_of(row: re.Match) -> Iterator[tuple[int, re.Match]]:
    """Yield each cell of a row with the number of its column, which a cell need not state."""
    column = 0
    for cell in _CELL.finditer(row[3] or ""):
        letters = _attribute(cell[2], "r").rstrip("0123456789")
        column = column_index_from_string(letters) if letters else column + 1
        yield column, cell


def _used_columns(sheet: str, top: int, bottom: int) -> set[int]:
    """Return the columns that have content or merged cells in these rows. A format alone is no content."""
    used, number = set[int](), 0
    for row in _ROW.finditer(sheet):
        if top <= (number := int(_attribute(row[2], "r") or number + 1)) <= bottom:
            used.update(column for column, cell in _cells_of(row) if _CONTENT.search(cell[3] or ""))
    for left, upper, right, lower in map(range_boundaries, re.findall(r'mergeCell ref="([\w:]+)"', sheet)):
        used.update(range(left, right + 1) if upper <= bottom and lower >= top else ())
    return used


def _with_cells(sheet: str, values: Mapping[Any, list[Any]], first: int, header: int) -> str:
    """Return a `sheet` with `values` from the column `first` on. The new headers look like the last one."""
    number = 0

    def extended(row: re.Match) -> str:
        nonlocal number
        prefix, attributes = row[1], re.sub(r' spans="[^"]*"', "", row[2])
        if (number := int(_attribute(attributes, "r") or number + 1)) not in values:
            return row[0]
        cells = list(_cells_of(row))
        before = [cell for column, cell in cells if column < first]
        after = (
            cell[0].replace(f"<{prefix}c", f'<{prefix}c r="{get_column_letter(column)}{number}"', 1)
            if not _attribute(cell[2], "r")
            else cell[0]
            for column, cell in cells
            if column >= first + len(values[number])
        )
        style = _attribute(before[-1][2], "s") if before and number == header else ""
        added = _cells(values[number], number, first, prefix, style)
        return (
            f"<{prefix}row{attributes}>{''.join(c[0] for c in before)}{added}{''.join(after)}</{prefix}row>"
        )

    return _ROW.sub(extended, sheet)


def _unhidden(sheet: str, first: int, last: int) -> str:
    """Return a `sheet` in which the columns from `first` to `last` are not hidden."""

    def split(match: re.Match) -> str:
        low, high = (int(_attribute(match[2], end)) for end in ("min", "max"))
        if _attribute(match[2], "hidden") not in ("1", "true") and float(_attribute(match[2], "width") or 1):
            return match[0]
        hidden, shown = re.sub(r' (min|max)="\d+"', "", match[2]), f' width="{COLUMN_WIDTH}" customWidth="1"'
        spans = [
            (low, min(high, first - 1), hidden),
            (max(low, first), min(high, last), shown),
            (max(low, last + 1), high, hidden),
        ]
        return "".join(f'<{match[1]}col min="{a}" max="{b}"{rest}/>' for a, b, rest in spans if a <= b)

    return _COLUMN_FORMAT.sub(split, sheet)


def _widened(xml: str, tags: str, last: int) -> str:
    """Return `xml` with the ranges of these `tags` reaching at least to the column `last`."""
    return re.sub(
        rf'(<(?:\w+:)?(?:{tags})\b[^>]*?\sref="[A-Z]+\d*:)([A-Z]+)',
        lambda match: match[1] + get_column_letter(max(last, column_index_from_string(match[2]))),
        xml,
    )


def _widened_table(table: str, names: list[str]) -> str:
    """Return a Table's XML with columns of these `names` after its own."""
    numbers = [int(_attribute(tag, "id")) for tag in re.findall(r"<(?:\w+:)?tableColumn\s[^>]*>", table)]
    end: Any = re.search(r"</(\w+:|)tableColumns>", table)
    added = "".join(
        f'<{end[1]}tableColumn id="{number}" name={quoteattr(name)}/>'
        for number, name in enumerate(names, max(numbers) + 1)
    )
    table = table[: end.start()] + added + table[end.start() :]
    table = re.sub(r'(tableColumns count=")\d+', rf"\g<1>{len(numbers) + len(names)}", table)
    return _widened(table, "table|autoFilter|sortState", _bounds(table)[2] + len(names))


def add_sheets(path: Path, tables: Mapping[str, pd.DataFrame], *, hidden: bool = False) -> list[str]:
    """Add a sheet for each of `tables` to the workbook at `path`, and return their titles."""
    state = ' state="hidden"' * hidden
    lists = {
        "xl/workbook.xml": "sheets",
        "xl/_rels/workbook.xml.rels": "Relationships",
        "[Content_Types].xml": "Types",
    }
    with zipfile.ZipFile(path) as book:
        parts, taken = {name: book.read(name).decode() for name in lists if tables}, book.namelist()
    existing = re.findall(r'<(?:\w+:)?sheet\b[^>]*?\sname="([^"]*)"', parts.get("xl/workbook.xml", ""))
    titles = sheet_titles(tables, map(unescape, existing))
    for title, table in zip(titles, tables.values(), strict=True):
        number = 1 + max(map(int, re.findall(r'sheetId="(\d+)"', parts["xl/workbook.xml"]))) + len(taken)
        rows = enumerate([list(table.columns), *(list(map(flat, row)) for row in plain_rows(table))], 1)
        data = "".join(f'<row r="{n}">{_cells(row, n, 1, "")}</row>' for n, row in rows)
        data = f"<sheetData>{data}</sheetData>"
        name, relations = f"worksheets/added{number}.xml", f"{_OFFICE}/officeDocument/2006/relationships"
        parts[f"xl/{name}"] = f'<worksheet xmlns="{_OFFICE}/spreadsheetml/2006/main">{data}</worksheet>'
        kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"
        entries = (
            f'sheet name={quoteattr(title)} sheetId="{number}"{state} xmlns:r="{relations}" '
            f'r:id="added{number}"',
            f'Relationship Id="added{number}" Type="{relations}/worksheet" Target="{name}"',
            f'Override PartName="/xl/{name}" ContentType="{kind}"',
        )
        for (part, tag), entry in zip(lists.items(), entries, strict=True):
            end: Any = re.search(rf"</(\w+:|){tag}>", parts[part])
            parts[part] = f"{parts[part][: end.start()]}<{end[1]}{entry}/>{parts[part][end.start() :]}"
    if tables:
        rewrite(path, path, parts)
    return titles


def _cells(values: list[Any], row: int, first: int, p: str, style: str = "") -> str:
    """Return the XML of a row's cells from the column `first` on. `p` is the prefix of the sheet's tags."""
    cells = []
    for column, value in enumerate(values, first):
        start = f'<{p}c r="{get_column_letter(column)}{row}"' + f' s="{style}"' * bool(style)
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


def rewrite(source: Path, target: Path, parts: Mapping[str, str]) -> None:
    """Copy the workbook `source` to `target`, with these `parts` new or replaced."""
    with zipfile.ZipFile(source) as book:
        contents = {name: book.read(name) for name in book.namelist() if name not in parts}
        names = dict.fromkeys([*book.namelist(), *parts])
    with zipfile.ZipFile(target, "w") as book:
        for name in names:
            book.writestr(zipfile.ZipInfo(name), parts.get(name) or contents[name], zipfile.ZIP_DEFLATED)
