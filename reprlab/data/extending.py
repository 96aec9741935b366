"""Add columns to a user's own file, and change nothing else in it.

Each function takes the file, its layout as the reader found it, the row of `added` for each row number of
the file, the table `added`, and the path to write.
"""

import csv
import io
import json
from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

from reprlab.data.readers.delimited import split_lines
from reprlab.data.readers.streams import Input
from reprlab.data.writing import flat, plain_rows
from reprlab.errors import InputError
from reprlab.terminal import inert


def extender(kind: str, layout: Mapping[str, Any]) -> Callable[..., None] | None:
    """Return the function that extends a file of this `kind`, or None if it has to be written anew."""
    if kind in ("csv", "tsv"):
        return _delimited if layout["separator"] else None
    return None if layout.get("is_array") else {"jsonl": _json_lines, "parquet": _parquet}.get(kind)


def by_number(layout: Mapping[str, Any], places: Mapping[int, int], added: pd.DataFrame) -> dict[int, list]:
    """Return the cells of `added` by the file's row numbers, beginning with the header."""
    rows = [list(map(flat, row)) for row in plain_rows(added)]
    return {layout["header"]: list(added.columns)} | {number: rows[place] for number, place in places.items()}


def _delimited(
    file: Input, layout: Mapping[str, Any], places: Mapping[int, int], added: pd.DataFrame, path: Path
) -> None:
    separator, quote, new_cells = layout["separator"], layout["quote"], by_number(layout, places, added)
    with file.path.open(encoding=file.encoding, newline="") as stream:
        lines = list(stream)
    records = dict(split_lines(file, separator, quote))
    width = max(len(cells) for number, cells in records.items() if number in new_cells)

    def joined(cells: Iterable[Any], quoting: Any = csv.QUOTE_MINIMAL) -> str:
        # A spreadsheet that writes semicolons reads decimal commas.
        typed = (str(c).replace(".", ",") if isinstance(c, float) and separator == ";" else c for c in cells)
        text, quotechar = io.StringIO(), (quote or '"').replace("auto", '"')
        csv.writer(text, delimiter=separator, quotechar=quotechar, quoting=quoting).writerow(typed)
        return text.getvalue().removesuffix("\r\n")

    for start, end in pairwise([*records, len(lines) + 1]):
        if start in new_cells:
            cells, record = records[start], "".join(lines[start - 1 : end - 1])
            body = record.rstrip("\r\n")
            ending, safe = record[len(body) :], [cell if cell[:1] == "'" else inert(cell) for cell in cells]
            if safe != cells:
                bom = "\ufeff" if body.startswith("\ufeff") else ""
                body = bom + joined(safe, csv.QUOTE_ALL if '"' in body else csv.QUOTE_MINIMAL)
            body += separator * (width - len(cells)) + joined(["", *map(inert, new_cells[start])])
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
                new_fields = json.dumps(
                    dict(zip(added.columns, rows[places[number]], strict=True)), ensure_ascii=False
                )
                line = f"{opening}{'' if opening.endswith('{') else ', '}{new_fields[1:]}\n"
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
