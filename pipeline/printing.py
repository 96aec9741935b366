"""What commands print. Users' text stays text: no markup, and no control characters."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from pipeline.outputs import Output
from reprlab.terminal import plain

SHOWN_CHARACTERS = 140
# Longer lines of prose are hard to read.
COLUMNS = 100
Choices = Mapping[str, list[str]]


def print_json(value: Any) -> None:
    """Print `value` as indented JSON."""
    print(json.dumps(value, indent=1))


def print_rows(rows: Iterable[Iterable[Any]]) -> None:
    """Print `rows` in aligned columns, one line per row, so that `grep` and `head` can take them."""
    from rich.cells import cell_len

    table = [[plain(" ".join(str(cell).split())) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for row in table:
        padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        print("  ".join(padded).rstrip())


def show_tables(
    tables: Mapping[str, Any], output: Output | None, as_json: bool = False, choices: Choices | None = None
) -> None:
    """Write DataFrames, which have names, to `output`. Without one, print them, or their JSON.

    In a workbook, the columns that `choices` names get those lists to choose from.
    """
    from reprlab.data import writing
    from reprlab.data.new_rows import write_with_choices

    if output:
        write_output(partial(write_with_choices, tables, choices or {}), output)
        return
    for table in tables.values():
        if as_json:
            print(writing.as_json(writing.as_records(table), indent=1))
        else:
            print_rows([writing.headings(table), *(map(_short, row) for row in writing.plain_rows(table))])


def give_back(
    rows: Any,
    added: Any,
    prefix: str,
    output: Output | None,
    as_json: bool = False,
    choices: Choices | None = None,
    **extra_tables: Any,
) -> None:
    """Like `show_tables`, for the user's `NewRows` with the columns of `added`.

    The `extra_tables` are written to `output`, but never printed.
    """
    if output:
        write_output(lambda path: rows.write(added, prefix, path, extra_tables, choices), output)
    else:
        show_tables({"rows": rows.beside(added, prefix)}, None, as_json)


def write_output(write: Callable[[Path], list[Path]], output: Output) -> None:
    """Have `write` make the `output`, and say which files it has written."""
    with output.writing() as fresh:
        places = ", ".join(str(output.path.with_name(file.name)) for file in write(fresh))
    print(plain(f"Wrote {places}."), file=sys.stderr)


def _short(cell: Any) -> str:
    if isinstance(cell, float):
        text = f"{cell:.3f}"
    elif isinstance(cell, list):
        text = " | ".join(map(str, cell))
    else:
        text = "" if cell is None else str(cell)
    return text if len(text) <= SHOWN_CHARACTERS else text[: SHOWN_CHARACTERS - 1] + "…"
