"""The rows of a corpus as they are read: text, labels, id and split, always in step."""

import ast
import json
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reprlab.data.corpus import LABEL_PREFIX
from reprlab.data.splits import split_named
from reprlab.data.tokenizers import check_size
from reprlab.errors import InputError

_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_YES, _NO = ("1", "1.", "1.0", "true"), ("0", "0.", "0.0", "false")
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")
# As NumPy prints an array, with spaces alone between its numbers.
_FLAGS = re.compile(r"\s*((?:[01]\.?0?|True|False)(\s+|$)){2,}")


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
    _label_lists: defaultdict[str, dict[tuple[str, ...], list[str]]] = field(
        default_factory=lambda: defaultdict(dict)
    )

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
            typed = _typed_labels(value, self.label_separator, where)
            self.columns[LABEL_PREFIX + name].append(self._label_lists[name].setdefault(typed, list(typed)))

    def settle_labels(self) -> None:
        """Give each column's labels their meaning, which takes all its rows. Call this once they are read."""
        for lists in self._label_lists.values():
            by_place = _are_indicators(lists)
            spellings = {label for typed in lists for label in typed}
            for typed, labels in lists.items():
                if by_place:
                    named = [str(place) for place, flag in enumerate(typed) if flag.lower() in _YES]
                else:
                    named = [_one_spelling(label, spellings) for label in typed]
                labels[:] = dict.fromkeys(filter(None, (self.label_map.get(old, old) for old in named)))
        self._label_lists.clear()

    def table(self, rows: np.ndarray) -> dict[str, Sequence[Any]]:
        """Return these `rows` of every column."""
        self.settle_labels()
        chosen = rows.tolist()
        return {name: [values[row] for row in chosen] for name, values in self.columns.items()}


def _are_indicators(lists: Collection[tuple[str, ...]]) -> bool:
    """Lists of one length that hold only 0 and 1 say which classes a row has, by their places."""
    filled = [typed for typed in lists if typed]
    are_flags = all(flag.lower() in _YES + _NO for typed in filled for flag in typed)
    return are_flags and len(lengths := set(map(len, filled))) == 1 and lengths != {1}


def _one_spelling(label: str, spellings: set[str]) -> str:
    """A spreadsheet or pandas turns 1 into 1.0, and True into TRUE, in one file and not in the next."""
    if (whole := _WHOLE_NUMBER.fullmatch(label)) and whole[1] in spellings:
        return whole[1]
    if label.lower() in ("true", "false"):
        return min(other for other in spellings if other.lower() == label.lower())
    return label


def cell_text(value: Any, where: str) -> str:
    """A cell as the user sees it: `NA` and `007` are text, and a spreadsheet's 3.0 is 3."""
    if isinstance(value, str):
        # JSON can spell half of a surrogate pair, which no UTF-8 file can store.
        return value.strip() if value.isascii() else value.encode(errors="replace").decode().strip()
    value = value.item() if isinstance(value, np.generic) else value
    if (
        value is None
        or type(value).__name__ in ("NAType", "NaTType")
        or (isinstance(value, float) and math.isnan(value))
    ):
        return ""
    if isinstance(value, list | dict | bytes):
        raise InputError(f"{where}: expected text, but found a {type(value).__name__}.")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def parse_labels(value: Any, separator: str | None, where: str) -> tuple[str, ...]:
    """Several labels are a list, a list written out as `[a, b]`, or text cut at `separator`."""
    return tuple(dict.fromkeys(_typed_labels(value, separator, where)))


def _typed_labels(value: Any, separator: str | None, where: str) -> tuple[str, ...]:
    """In their order, and with their repeats."""
    if isinstance(value, np.ndarray | tuple | set):
        value = sorted(value, key=str) if isinstance(value, set) else list(value)
    if not isinstance(value, list):
        text = cell_text(value, where)
        if text.startswith("[") and text.endswith("]") and text.count("[") == 1:
            inside = text[1:-1]
            value = inside.split() if _FLAGS.fullmatch(inside) else _list_items(inside, (separator or ",")[0])
        else:
            value = text.split(separator) if separator else [text]
    labels = (" ".join(unicodedata.normalize("NFC", cell_text(label, where)).split()) for label in value)
    return tuple(filter(None, labels))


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
