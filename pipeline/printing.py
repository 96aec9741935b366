"""What commands print. Users' text stays text: no markup, and no control characters."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from reprlab.terminal import plain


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
