"""What commands print. Users' text stays text: no markup, and no control characters."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pipeline.outputs import Output
from reprlab.terminal import plain

SHOWN_CHARACTERS = 140


def print_json(value: Any) -> None:
    """Print `value` as indented JSON."""
    print(json.dumps(value, indent=1))


def print_rows(rows: Iterable[Sequence[Any]]) -> None:
    """Print `rows` in aligned columns, one line per row, so that `grep` and `head` can take them."""
    from rich.cells import cell_len

    table = [[plain(" ".join(str(cell).split())) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for row in table:
        print(
            "  ".join(c + " " * (width - cell_len(c)) for c, width in zip(row, widths, strict=True)).rstrip()
        )


def show_tables(tables: Mapping[str, Any], output: Output | None, as_json: bool = False) -> None:
    """Write DataFrames, which have names, to `output`. Without one, print them, or their JSON."""
    if output:
        from reprlab.data.writing import write_tables

        with output.writing() as fresh:
            places = ", ".join(str(output.path.with_name(file.name)) for file in write_tables(tables, fresh))
        print(plain(f"Wrote {places}."), file=sys.stderr)
        return
    for table in tables.values():
        if as_json:
            print_json(json.loads(table.to_json(orient="records", date_format="iso")))
        else:
            cells = table.astype(object).where(table.notna(), "").itertuples(index=False)
            print_rows([table.columns, *([_short(cell) for cell in row] for row in cells)])


def _short(cell: Any) -> str:
    text = (
        f"{cell:.3f}"
        if isinstance(cell, float)
        else " | ".join(map(str, cell))
        if isinstance(cell, list)
        else str(cell)
    )
    return text if len(text) <= SHOWN_CHARACTERS else text[: SHOWN_CHARACTERS - 1] + "…"
