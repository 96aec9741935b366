"""The rows of a corpus as they are read: text, labels, id and split, always in step."""

import ast
import json
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reprlab.data.corpus import LABEL_PREFIX
from reprlab.data.splits import split_named
from reprlab.data.tokenizers import check_size
from reprlab.errors import InputError

_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""


@dataclass
class Rows:
    label_separator: str | None = None
    label_map: Mapping[str, str | None] = field(default_factory=dict)
    columns: defaultdict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))
    splits: list[str] = field(default_factory=list)
    # For each reason, the places of the rows that were left out.
    dropped: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    # Set by formats whose files hold word ids.
    vocabulary: list[str] = field(default_factory=list)
    # Rows with equal labels share one list: at a million rows, that is most of their memory.
    _label_lists: dict[tuple[str, ...], list[str]] = field(default_factory=dict)

    @property
    def label_columns(self) -> tuple[str, ...]:
        return tuple(
            name.removeprefix(LABEL_PREFIX) for name in self.columns if name.startswith(LABEL_PREFIX)
        )

    def add(self, where: str, id_: str, split: str, text: Any, labels: Mapping[str, Any]) -> None:
        content = cell_text(text, where)
        check_size(content, where)
        if not content:
            self.dropped["blank text"].append(f"{where} (id {id_})")
            return
        try:
            self.splits.append(split_named(split))
        except InputError as error:
            raise InputError(
                f"{where}: {error} To ignore a column called split, set `split: null`."
            ) from None
        self.columns["id"].append(id_)
        self.columns["text"].append(content)
        self.add_labels(where, labels)

    def add_labels(self, where: str, labels: Mapping[str, Any]) -> None:
        for name, value in labels.items():
            parsed = parse_labels(value, self.label_separator, where)
            if self.label_map:
                parsed = tuple(dict.fromkeys(filter(None, (self.label_map.get(old, old) for old in parsed))))
            self.columns[LABEL_PREFIX + name].append(self._label_lists.setdefault(parsed, list(parsed)))

    def table(self, rows: np.ndarray) -> dict[str, Sequence[Any]]:
        chosen = rows.tolist()
        return {name: [values[row] for row in chosen] for name, values in self.columns.items()}


def cell_text(value: Any, where: str) -> str:
    """A cell as the user sees it: `NA` and `007` are text, and a spreadsheet's 3.0 is 3."""
    if isinstance(value, str):
        # JSON can spell half of a surrogate pair, which no UTF-8 file can store.
        return value.strip() if value.isascii() else value.encode(errors="replace").decode().strip()
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list | dict | bytes):
        raise InputError(f"{where}: expected text, but found a {type(value).__name__}.")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def parse_labels(value: Any, separator: str | None, where: str) -> tuple[str, ...]:
    """Several labels are a list, a list written out as `[a, b]`, or text cut at `separator`."""
    if not isinstance(value, list):
        text = cell_text(value, where)
        if text.startswith("[") and text.endswith("]") and text.count("[") == 1:
            value = _list_items(text[1:-1], (separator or ",")[0])
        else:
            value = text.split(separator) if separator else [text]
    labels = (" ".join(unicodedata.normalize("NFC", cell_text(label, where)).split()) for label in value)
    return tuple(dict.fromkeys(filter(None, labels)))


def _list_items(inside: str, separator: str) -> list[str]:
    """The items of a list as people, JSON, Python and NumPy (`'a' 'b'`) write it."""
    items = []
    for quoted, bare in re.findall(rf"\s*+(?:({_QUOTED})|([^{re.escape(separator)}]+))", inside):
        item = bare or quoted[1:-1]
        if "\\" in quoted:
            with suppress(ValueError, SyntaxError):  # a backslash that escapes nothing stays
                item = json.loads(quoted) if quoted[0] == '"' else ast.literal_eval(quoted)
        items.append(item)
    return items
