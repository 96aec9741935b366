"""Turn a table of topics, in which a person has renamed, merged and dropped some, into labels."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from reprlab.data.cells import cell_text, column_key
from reprlab.data.documents import Documents
from reprlab.data.readers.rows import one_spelling
from reprlab.data.readers.spellings import Spellings
from reprlab.errors import InputError
from reprlab.models.base import Model, require_readout


def edited_names(model: Model, source: str, count: int | None, **keys: Any) -> dict[int, str]:
    """Return the label of each topic that is kept in the edited table `source`.

    Topics with one name are merged. One whose row is gone, or whose name is blank, is dropped.
    """
    table = Documents.read(source, text="name", id="topic", **keys)
    topics = require_readout(model).at(count).topics
    names = {}
    for typed, name, cells in zip(table.ids, table.texts, table.cells, strict=True):
        with suppress(ValueError):  # a spreadsheet may write 3 as 3.0
            typed = cell_text(float(typed), source) or typed
        if not typed.isdecimal() or int(typed) >= len(topics):
            raise InputError(
                f"{source}: there is no topic {typed!r} among these {len(topics)}. If the table was written "
                "with --topics, give that number again."
            )
        size = next((cell_text(cell, source) for key, cell in cells.items() if column_key(key) == "size"), "")
        if size.isdecimal() and int(size) != topics[int(typed)].size:
            raise InputError(
                f"{source}: topic {typed} has {size} documents there, and {topics[int(typed)].size} in this "
                "model. Use the run and the --topics that wrote the table."
            )
        if int(typed) in names:
            raise InputError(f"{source}: topic {typed} has two rows. To merge topics, give them one name.")
        names[int(typed)] = one_spelling(name, source)
    if not any(names.values()):
        raise InputError(f"{source}: no topic has a name, so there is no label to give.")
    spelled = Spellings.of(Counter(filter(None, names.values())), {}).classes
    return {topic: str(spelled[name]) for topic, name in names.items() if name}


def labels_by_topic(
    model: Model, texts: Sequence[str], names: dict[int, str], count: int | None
) -> pd.DataFrame:
    """Return each text's `label`, `topic` and `strength`. The label is empty for a dropped topic, or none."""
    assigned = model.assign(texts, count=count)
    labels = [names.get(topic, "") for topic in assigned["topic"]]
    return pd.DataFrame({"label": labels}).join(assigned[["topic", "strength"]])
