"""Queries with their ids, from a list, a table or a file."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from reprlab.data.cells import cell_text, column_key
from reprlab.data.documents import Documents
from reprlab.data.new_rows import as_in_training
from reprlab.data.schema import as_texts
from reprlab.errors import InputError

ID_COLUMNS = ("query_id", "query id", "qid", "_id")


class Queries(NamedTuple):
    """The texts of queries, and their ids if they came with any."""

    texts: list[str]
    ids: list[str] | None = None

    @classmethod
    def read(cls, source: Any, columns: list[str], id_columns: Sequence[str] = (), **keys: Any) -> "Queries":
        """Read a string, a list, a table, or the Path of a file under these corpus `keys`.

        A table has a column `query`, or else the `columns` that training read. Its ids are in the first
        that it has of ID_COLUMNS, `id_columns` and `id`.
        """
        if isinstance(source, Queries):
            return source
        if isinstance(source, Mapping) and len(source) > 1:
            import pandas as pd

            source = pd.DataFrame(
                {name: [cell] if isinstance(cell, str) else cell for name, cell in source.items()}
            )
        if not isinstance(source, os.PathLike) and len(getattr(source, "columns", ())) < 2:
            return cls(as_texts(source))
        rows = _documents(os.fspath(source) if isinstance(source, os.PathLike) else source, columns, keys)
        names = {column_key(name): name for name in rows.columns}
        id_names = [names[key] for key in map(column_key, (*ID_COLUMNS, *id_columns)) if key in names]
        if id_names:
            return cls(rows.texts, [cell_text(cells.get(id_names[0]), "The queries") for cells in rows.cells])
        return cls(rows.texts, None if all(rows.is_numbered) else rows.ids)


def _documents(source: Any, columns: list[str], keys: Mapping[str, Any]) -> Documents:
    with suppress(InputError):
        return Documents.read(source, **{**keys, "text": "query"})
    return as_in_training(Documents.read, source, columns, keys)
