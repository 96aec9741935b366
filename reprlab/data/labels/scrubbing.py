"""Find the rows that are to be forgotten in a corpus's files, and take them out of a copy of those."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from reprlab.data.cells import RAW_COLUMN, Wanted, cell_text, column_key
from reprlab.data.corpus_options import CorpusOptions
from reprlab.data.labels.corrections import Correction, CorrectionReader
from reprlab.data.labels.keys import TEXT_PREFIX, as_number, text_key
from reprlab.data.readers import tables
from reprlab.data.readers.delimited import split_lines
from reprlab.data.readers.formats import SUFFIXES, Document, format_of, table_records
from reprlab.data.readers.layout import source_documents
from reprlab.data.readers.rows import Rows
from reprlab.data.readers.streams import Input
from reprlab.errors import InputError


@dataclass
class Holder:
    """A file with forgotten rows, and their numbers in each of its sheets, or under None."""

    file: Input
    kind: str
    numbers: defaultdict[str | None, set[int]] = field(default_factory=lambda: defaultdict(set))
    layout: dict[str, Any] = field(default_factory=dict)


def is_forgotten(document: Document, forgotten: Collection[str]) -> bool:
    """Return whether a `document` of an export has one of the `forgotten` keys."""
    id_, text = (cell_text(cell, document.where) for cell in (document.id, document.text))
    return (id_ or text_key(text)) in forgotten


def names_forgotten(correction: Correction, forgotten: Collection[str]) -> bool:
    """Return whether a `correction` is of a forgotten row, by its id or, without ids, by its text."""
    ids = [key for key in forgotten if not key.startswith(TEXT_PREFIX)]
    if correction.id and ids:
        return as_number(correction.id) in map(as_number, ids)
    return text_key(correction.text) in forgotten


def export_holders(
    options: CorpusOptions, inputs: Mapping[str, Input], forgotten: Collection[str]
) -> Iterator[Holder]:
    """Yield the files of an export that have `forgotten` rows. An archive has the kind `archive`."""
    for split in options.source:
        given, holders = inputs[f"source.{split}"], dict[Path, Holder]()
        alone = options.model_copy(update={"source": {split: options.source[split]}})
        for _, number, document in source_documents(alone, inputs, Rows()):
            if not is_forgotten(document, forgotten):
                continue
            holder = Holder(given, "archive")
            if (
                document.origin
                and document.origin[0].path.is_relative_to(given.path)
                and not options.label_file
            ):
                file, kind, layout, number = document.origin
                holder = Holder(file, kind, layout=layout | {"quote": options.quote})
            elif (
                given.path.is_dir()
                and (path := given.path / document.where.removeprefix(f"{given}/")).is_file()
            ):
                holder = Holder(given.below(path), "document")
            elif given.path.suffix.lower() == ".txt" and format_of(given, options) == "lines":
                holder = Holder(given, "lines")
            holders.setdefault(holder.file.path, holder).numbers[None].add(number)
        yield from holders.values()


def correction_holders(corrections: Iterator[Correction], forgotten: Collection[str]) -> Iterator[Holder]:
    """Yield the files among these `corrections` that have `forgotten` rows."""
    holders: dict[Path, Holder] = {}
    for correction in (c for c in corrections if names_forgotten(c, forgotten)):
        table = correction.table
        holder = Holder(table.file, SUFFIXES[table.file.path.suffix.lower()], layout=table.layout)
        holders.setdefault(table.file.path, holder).numbers[table.sheet].add(correction.number)
    yield from holders.values()


def table_holds(file: Input, options: CorpusOptions, forgotten: Collection[str]) -> bool:
    """Return whether any table, such as an output of a command, has a `forgotten` id or text in a row."""
    with suppress(InputError):
        return any(
            text_key(cell) in forgotten
            or (header == column_key(options.id_column) and cell.strip() in forgotten)
            for table in CorrectionReader(options, {}).tables_in(file)
            for cells in table.rows.values()
            for header, cell in cells.items()
            if isinstance(cell, str)
        )
    return False


def scrub(options: CorpusOptions, inputs: Mapping[str, Input], forgotten: Collection[str]) -> None:
    """Take the `forgotten` rows out of `inputs`, which must be copies, since they are changed in place."""
    for holder in list(export_holders(options, inputs, forgotten)):
        wanted = Wanted(*options.columns(*options.title, options.text), everything=True)
        _remove_rows(holder, {options.sheet: wanted}, options)
    reader = CorrectionReader(options, inputs)
    corrections = list(reader)
    for holder in correction_holders(iter(corrections), forgotten):
        sheets = {
            c.table.sheet: Wanted(c.table.found_by, everything=True)
            for c in corrections
            if c.table.file == holder.file
        }
        _remove_rows(holder, sheets, CorpusOptions.parse({"source": holder.file.name}, "corrections"))
    for file in reader.left_out:  # such as an editor's temporary copy of a table
        file.path.write_bytes(b"")


def _remove_rows(holder: Holder, sheets: Mapping[str | None, Wanted], options: CorpusOptions) -> None:
    """Write a holder's file again without its rows. Of a workbook, only the values of these `sheets` stay."""
    file, kind, layout = holder.file, holder.kind, holder.layout
    numbers = set().union(*holder.numbers.values())
    if kind == "document":
        file.path.unlink()
    elif kind in ("csv", "tsv", "orange", "lines") or (kind == "jsonl" and not layout["is_array"]):
        with file.path.open(encoding=file.encoding, newline="") as stream:
            lines = list(stream)
        starts: Any = range(1, len(lines) + 1)
        if layout.get("separator"):
            starts = [
                number for number, _ in split_lines(file, layout["separator"], layout.get("quote", "auto"))
            ]
        for start, end in pairwise([*starts, len(lines) + 1]):
            lines[start - 1 : end - 1] = (
                ["\n"] * (end - start) if start in numbers else lines[start - 1 : end - 1]
            )
        file.path.write_bytes("".join(lines).encode(file.encoding))
    elif kind == "jsonl":
        rows = json.loads("".join(file.lines()), strict=False)
        kept = [row for number, row in enumerate(rows, 1) if number not in numbers]
        file.path.write_text(json.dumps(kept), encoding=file.encoding)
    elif kind == "parquet":
        import pyarrow.parquet as pq

        table = pq.read_table(file.path)
        pq.write_table(table.filter([number + 1 not in numbers for number in range(len(table))]), file.path)
    elif kind == "xlsx" and options.header:
        _rewrite_workbook(holder, sheets, options)
    else:
        raise InputError(
            f"{file} still holds a forgotten row, and no copy of it can leave that out. Remove it there."
        )


def _rewrite_workbook(holder: Holder, sheets: Mapping[str | None, Wanted], options: CorpusOptions) -> None:
    import pandas as pd

    from reprlab.data.writing import write_workbook

    kept = {}
    for sheet, wanted in sheets.items():
        numbers = holder.numbers[sheet] | holder.numbers[None]
        records = table_records(holder.file, "xlsx", wanted, options.model_copy(update={"sheet": sheet}))
        rows = {
            n: {k[1:]: tables.as_stored(v) for k, v in row.items() if k[0] == RAW_COLUMN}
            for n, row in records
        }
        table = pd.DataFrame(list(rows.values()), list(rows), dtype=object)
        kept[sheet or "rows"] = table.drop(list(numbers & set(rows)))
    write_workbook(kept, holder.file.path)
