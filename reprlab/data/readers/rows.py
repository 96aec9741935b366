"""The rows of a corpus as they are read: text, labels, id and split, always in step."""

import ast
import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from reprlab.data.cells import PATH_SEPARATOR, cell_text
from reprlab.data.corpus import LABEL_PREFIX, NO_CLASS
from reprlab.data.readers.spellings import Spellings
from reprlab.data.splits import split_named
from reprlab.data.tokenizers import check_size
from reprlab.errors import InputError

_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_NESTED_JSON = re.compile(r'\s*(\{|\[\s*[{[])\s*"')
_SPREADSHEET_ERROR = re.compile(r"#(N/A|NV|NAME\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC)!)")
_YES, _NO = ("1", "1.", "1.0", "true"), ("0", "0.", "0.0", "false")
# As NumPy prints an array, with spaces alone between its numbers.
_FLAGS = re.compile(r"\s*((?:[01]\.?0?|True|False)(\s+|$)){2,}")


@dataclass
class Rows:
    """The columns of a corpus while it is read, and notes for its data report."""

    label_separator: str | None = None
    label_map: Mapping[str, str | None] = field(default_factory=dict)
    # The classes that the user named, with their descriptions. They belong to the first label column.
    classes: Mapping[str, str] = field(default_factory=dict)
    columns: defaultdict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))
    splits: list[str] = field(default_factory=list)
    # Each row's exact time, where its column holds only the slice.
    times: list[float] = field(default_factory=list)
    # What cleaning did, for the data report.
    cleaning: dict[str, Any] = field(default_factory=dict)
    # The same for corrections.
    corrections: dict[str, Any] = field(default_factory=dict)
    # The rows that have no id but their number.
    numbered: set[int] = field(default_factory=set)
    # For each label column, each row's labels before `label_map` and before spellings were joined.
    typed_labels: dict[str, list[tuple[str, ...]]] = field(default_factory=dict)
    # For each label column, the class that each spelling stands for.
    spellings: dict[str, Spellings] = field(default_factory=dict)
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
        """Return the names of the label columns."""
        return tuple(
            name.removeprefix(LABEL_PREFIX) for name in self.columns if name.startswith(LABEL_PREFIX)
        )

    def add(self, where: str, id_: str, split: str, text: Any, labels: Mapping[str, Any]) -> None:
        """Add a row, or note it as dropped if its text is blank."""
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
        """Append a row's cell to each label column."""
        for name, value in (labels or ({"label": None} if self.classes else {})).items():
            typed = _typed_labels(value, self.label_separator, where)
            self.columns[LABEL_PREFIX + name].append(self._label_lists[name].setdefault(typed, list(typed)))

    def settle_labels(self) -> None:
        """Give each column's labels their meaning, which takes all its rows. Call this once they are read."""
        for name, lists in self._label_lists.items():
            if _are_indicators(lists):
                for typed, labels in lists.items():
                    places = [str(place) for place, flag in enumerate(typed) if flag.lower() in _YES]
                    labels[:] = places or [NO_CLASS] * bool(typed)
            typed_as = {id(labels): tuple(dict.fromkeys(labels)) for labels in lists.values()}
            self.typed_labels[name] = [typed_as[id(labels)] for labels in self.columns[LABEL_PREFIX + name]]
            uses = Counter(chain.from_iterable(self.columns[LABEL_PREFIX + name]))
            if name == self.label_columns[0]:  # a class is spelled as it was named
                uses.update(dict.fromkeys(self.classes, len(self.splits)))
            self.spellings[name] = spellings = Spellings.of(uses, self.label_map)
            for labels in lists.values():
                labels[:] = dict.fromkeys(filter(None, map(spellings.classes.get, labels)))
        self._label_lists.clear()

    def table(self, rows: np.ndarray) -> dict[str, Sequence[Any]]:
        """Return these `rows` of every column."""
        self.settle_labels()
        chosen = rows.tolist()
        return {name: [values[row] for row in chosen] for name, values in self.columns.items()}


def _are_indicators(lists: Collection[tuple[str, ...]]) -> bool:
    """Return whether the label `lists` of a column are indicator vectors.

    Lists of one length that hold only 0 and 1 say which classes a row has, by their places.
    """
    filled = [typed for typed in lists if typed]
    are_flags = all(flag.lower() in _YES + _NO for typed in filled for flag in typed)
    return are_flags and len(lengths := set(map(len, filled))) == 1 and lengths != {1}


def parse_labels(value: Any, separator: str | None, where: str) -> tuple[str, ...]:
    """Return the distinct labels in a cell.

    Several labels are a list, a list written out as `[a, b]`, or text cut at `separator`.
    """
    return tuple(dict.fromkeys(_typed_labels(value, separator, where)))


def _typed_labels(value: Any, separator: str | None, where: str) -> tuple[str, ...]:
    """Return the labels in a cell, in their order and with their repeats."""
    if isinstance(value, str) and _NESTED_JSON.match(value):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, dict) or (isinstance(value, list) and any(isinstance(v, dict) for v in value)):
        items = value if isinstance(value, list) else [value]
        return tuple(
            label for item in items for label in _typed_labels(_choice(item, where), separator, where)
        )
    if isinstance(value, np.ndarray | tuple | set):
        value = sorted(value, key=str) if isinstance(value, set) else list(value)
    if not isinstance(value, list):
        text = cell_text(value, where)
        if text.startswith("[") and text.endswith("]") and text.count("[") == 1:
            inside = text[1:-1]
            value = inside.split() if _FLAGS.fullmatch(inside) else _list_items(inside, (separator or ",")[0])
        else:
            value = text.split(separator) if separator else [text]
    paths = (label if isinstance(label, list) else [label] for label in value)
    labels = (PATH_SEPARATOR.join(one_spelling(step, where) for step in path) for path in paths)
    return tuple(label for label in labels if label and not _SPREADSHEET_ERROR.fullmatch(label))


def _choice(item: Any, where: str) -> Any:
    """Return what was chosen in an object such as `{"choices": [...]}`, as labelling tools export it."""
    if not isinstance(item, dict):
        return item
    if len(item) != 1 or isinstance(chosen := next(iter(item.values())), dict):
        raise InputError(f"{where}: the label is an object with several fields. Give a name, or a list.")
    return chosen


def one_spelling(label: Any, where: str) -> str:
    """Return a label composed, and with single spaces."""
    return " ".join(unicodedata.normalize("NFC", cell_text(label, where)).split())


def _list_items(inside: str, separator: str) -> list[str]:
    """Return the items of a list as people, JSON, Python and NumPy (`'a' 'b'`) write it."""
    items = []
    for quoted, bare in re.findall(rf"\s*+(?:({_QUOTED})|([^{re.escape(separator)}]+))", inside):
        item = bare or quoted[1:-1]
        if "\\" in quoted:
            with suppress(ValueError, SyntaxError):  # a backslash that escapes nothing stays
                item = json.loads(quoted) if quoted[0] == '"' else ast.literal_eval(quoted)
        items.append(item)
    return items
