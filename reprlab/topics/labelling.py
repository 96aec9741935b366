"""Turn a table of topics, in which a person has renamed, merged and dropped some, into labels."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from reprlab.data.cells import cell_text, column_key
from reprlab.data.documents import Documents
from reprlab.data.readers.rows import one_spelling
from reprlab.data.readers.spellings import Spellings
from reprlab.errors import InputError


def edited_names(
    source: str | Path, sizes: Mapping[int, int], *, lasting: bool = False, **keys: Any
) -> dict[int, str]:
    """Return the name of each topic that is kept in the edited table `source`.

    Topics with one name are merged. One whose row is gone, or whose name is blank, is dropped.

    Args:
        source: The table, with the columns `topic` and `name`.
        sizes: The size of each topic by its number, which shows whether the table is of these topics.
        lasting: Whether they are lasting themes, whose tables may have other numbers and older sizes.
        keys: Corpus keys for reading it.
    """
    table, names = Documents.read(source, text="name", id="topic", **keys), {}
    for typed, name, cells in zip(table.ids, table.texts, table.cells, strict=True):
        with suppress(ValueError):  # a spreadsheet may write 3 as 3.0
            typed = cell_text(float(typed), str(source)) or typed
        if not typed.isdecimal() or not (lasting or int(typed) in sizes):
            raise InputError(
                f"{source}: there is no topic {typed!r} among these {len(sizes)}. If the table was written "
                "with --topics, give that number again."
            )
        by_key = {column_key(key): cell for key, cell in cells.items()}
        # Only a table of lasting themes has the column `new`.
        size = "" if lasting and "new" in by_key else cell_text(by_key.get("size"), str(source))
        if size.isdecimal() and sizes.get(int(typed)) != int(size):
            raise InputError(
                f"{source}: topic {typed} has {size} documents there, and {sizes.get(int(typed), 0)} in this "
                "model. Use the run and the --topics that wrote the table."
            )
        if int(typed) in names:
            raise InputError(f"{source}: topic {typed} has two rows. To merge topics, give them one name.")
        names[int(typed)] = one_spelling(name, str(source))
    if not any(names.values()):
        raise InputError(f"{source}: no topic has a name, so there is no label to give.")
    spelled = Spellings.of(Counter(filter(None, names.values())), {}).classes
    return {topic: str(spelled[name]) for topic, name in names.items() if name}


def labels_by_topic(assigned: pd.DataFrame, names: Mapping[int, str]) -> pd.DataFrame:
    """Return each `assigned` text's `label`, `topic` and `strength`. A dropped topic gives no label."""
    labels = [names.get(topic, "") for topic in assigned["topic"]]
    return pd.DataFrame({"label": labels}).join(assigned[["topic", "strength"]])
