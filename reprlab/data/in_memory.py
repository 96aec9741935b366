"""A DataFrame, a Series or a list as a source of a corpus."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from reprlab.data.sources import File


def as_files(source: Any, text: str, scratch: Path) -> Any:
    """Write what is in memory to JSON Lines below `scratch`, so that it is read as any table is.

    Args:
        source: A source of a corpus, or one for each split.
        text: The column that bare texts go in.
        scratch: An empty folder.

    Returns:
        The source, with a path in the place of each thing that was in memory.
    """
    if isinstance(source, Mapping) and not set(source) & set(File.model_fields):
        return {
            split: _as_file(value, text, scratch / str(place) / "table")
            for place, (split, value) in enumerate(source.items())
        }
    return _as_file(source, text, scratch / "table")


def _as_file(source: Any, text: str, stem: Path) -> Any:
    if isinstance(source, str | bytes | os.PathLike | Mapping | File) or not isinstance(source, Iterable):
        return source
    if hasattr(source, "itertuples"):
        names = list(map(str, source.columns))  # type: ignore[attr-defined]
        source = (dict(zip(names, row, strict=True)) for row in source.itertuples(index=False))
    stem.parent.mkdir(parents=True, exist_ok=True)
    with (path := stem.with_suffix(".jsonl")).open("w", encoding="utf-8") as file:
        for row in source:
            cells = row if isinstance(row, Mapping) else {text: row}
            file.write(
                json.dumps({str(name): _plain(cell) for name, cell in cells.items()}, default=str) + "\n"
            )
    return str(path)


def _plain(cell: Any) -> Any:
    """Return a cell as a value that JSON can hold.

    A column of whole numbers with a gap holds floats, and its 3.0 is still 3.
    """
    cell = cell.tolist() if isinstance(cell, np.ndarray | np.generic) else cell
    if isinstance(cell, list | tuple | set):
        return [_plain(item) for item in (sorted(cell, key=str) if isinstance(cell, set) else cell)]
    if type(cell).__name__ in ("NAType", "NaTType") or (isinstance(cell, float) and cell != cell):
        return None
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return str(cell) if isinstance(cell, bool) else cell
