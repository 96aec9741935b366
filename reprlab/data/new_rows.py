"""A file of new text, read as the corpus was, and given back with more columns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from reprlab.data import extending
from reprlab.data.build import opened_source, source_inputs
from reprlab.data.cells import cell_text, column_key
from reprlab.data.readers.layout import source_documents
from reprlab.data.readers.rows import Rows
from reprlab.data.readers.streams import Input
from reprlab.data.tokenizers import check_size
from reprlab.data.writing import write_tables
from reprlab.errors import InputError

Found = TypeVar("Found")
_KIND_OF = {".csv": "csv", ".tsv": "tsv", ".xlsx": "xlsx", ".parquet": "parquet", ".jsonl": "jsonl"}


def as_in_training(
    read: Callable[..., Found], source: Any, columns: list[str], keys: Mapping[str, Any]
) -> Found:
    """Return `read(source, **keys)`, with the `columns` that training read unless `keys` name others.

    A source without columns is read as it is. Where training read one column, it may also be called `text`.
    """
    if "text" in keys or not columns or keys.get("format") in ("lines", "folders", "beir"):
        return read(source, **keys)
    numbered = {"header": False} if all(name.isdecimal() for name in columns) else {}
    try:
        return read(source, **{"text": columns, **numbered, **keys})
    except InputError:
        is_file = isinstance(source, str | Path)
        has_no_columns = str(source).lower().endswith(".txt") if is_file else not hasattr(source, "columns")
        if len(columns) == 1 or has_no_columns:
            with suppress(InputError):
                return read(source, **keys)
        raise


def write_with_choices(
    tables: Mapping[str, pd.DataFrame], choices: Mapping[str, Sequence[str]], path: Path
) -> list[Path]:
    """Like `write_tables`. In a workbook, the first table's columns that `choices` names get those lists."""
    written = write_tables(tables, path)
    if path.suffix.lower() == ".xlsx":
        from reprlab.data.choices import add_choices

        add_choices(path, "xl/worksheets/sheet1.xml", range(1, len(next(iter(tables.values()))) + 2), choices)
    return written


@dataclass(frozen=True)
class NewRows:
    """Every row of a file, blank ones too, with its cells as they stand and its text."""

    table: pd.DataFrame
    texts: Any
    # If they come from one table: its file, format and layout, and each row's number there.
    origin: tuple[Input, str, dict[str, Any]] | None = None
    numbers: tuple[int, ...] = ()
    # Whether its column `id` only numbers the lines of a file without columns.
    is_numbered: bool = False

    @classmethod
    def read(cls, source: Any, **keys: Any) -> "NewRows":
        """Read a `source` in any corpus format, under these corpus `keys`."""
        cells, texts, origins, is_numbered = [], [], [], False
        with opened_source(source, {"split": None, **keys}) as (options, paths):
            inputs = source_inputs(options, paths)
            for split, number, row in source_documents(options, inputs, Rows(), whole_rows=True):
                check_size(text := cell_text(row.text, row.where), row.where)
                labels = {
                    key: ", ".join(map(str, v)) if isinstance(v, list) else v for key, v in row.labels.items()
                }
                cells.append(row.cells or {"id": row.id_in(split, number), "text": text, **labels})
                texts.append(text)
                is_numbered = not (row.cells or row.id)
                origins.append(row.origin)
        table, first = pd.DataFrame(cells, dtype=object), origins[0] if origins else None
        if (
            not first
            or not first[0].path.exists()
            or any(not origin or origin[0] != first[0] for origin in origins)
        ):
            return cls(table, texts, is_numbered=is_numbered)
        layout = first[2] | {"quote": options.quote}
        return cls(
            table, texts, (first[0], first[1], layout), tuple(origin[3] for origin in origins if origin)
        )

    def beside(self, added: pd.DataFrame, prefix: str, rows: Any = slice(None)) -> pd.DataFrame:
        """Return these `rows` with the columns of `added` after their own. A taken name gets `prefix`."""
        return pd.concat([self.table.iloc[rows].reset_index(drop=True), self._renamed(added, prefix)], axis=1)

    def write(
        self,
        added: pd.DataFrame,
        prefix: str,
        path: Path,
        other_tables: Mapping[str, pd.DataFrame],
        choices: Mapping[str, Sequence[str]] | None = None,
    ) -> list[Path]:
        """Write the rows with the columns of `added`, and `other_tables` beside them. Return the files.

        In the format that they came in, the user's file is extended, and so stays as it was. In a workbook,
        the added columns that `choices` names get those lists to choose from.
        """
        names = self.free_names(added.columns, prefix)
        choices = {names[name]: classes for name, classes in (choices or {}).items()}
        if self.origin and _KIND_OF.get(path.suffix.lower()) == self.origin[1]:
            file, kind, layout = self.origin
            places = dict(zip(self.numbers, range(len(added)), strict=True))
            renamed = self._renamed(added, prefix)
            if kind == "xlsx":
                from reprlab.data import workbooks
                from reprlab.data.choices import add_choices

                with suppress(workbooks.NoRoom):
                    cells = extending.by_number(layout, places, renamed)
                    workbooks.add_columns(file.path, layout["sheet"], cells, path)
                    workbooks.add_sheets(path, other_tables)
                    add_choices(
                        path, layout["sheet"], range(layout["header"] or 1, max(self.numbers) + 1), choices
                    )
                    return [path]
            elif extend := extending.extender(kind, layout):
                extend(file, layout, places, renamed, path)
                return write_tables({"": None, **other_tables}, path)
        return write_with_choices({"rows": self.beside(added, prefix), **other_tables}, choices, path)

    def free_names(self, names: Iterable[str], prefix: str) -> dict[str, str]:
        """Return a header for each of `names`. A name that the user's table already has gets `prefix`."""
        taken, free = set(map(column_key, self.table.columns)), {}
        for name in names:
            free[name] = name
            while column_key(free[name]) in taken:
                free[name] = f"{prefix}_{free[name]}"
        return free

    def _renamed(self, added: pd.DataFrame, prefix: str) -> pd.DataFrame:
        return added.rename(columns=self.free_names(added.columns, prefix)).reset_index(drop=True)
