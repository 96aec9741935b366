"""What tells one row from another over the weeks: its id, or if it has none, a hash of its text."""

import re
from collections import defaultdict
from collections.abc import Iterable

from reprlab.data.copies import digest
from reprlab.data.readers.rows import Rows

TEXT_PREFIX = "text:"
# Stands between a key that several rows of one export share and the row's place among them.
REPEAT = "\n"
_NUMBER = re.compile(r"(\d+)(?:[.,](\d*?)0*)?")


def text_key(text: str) -> str:
    """Return the key of a row without an id. Spacing does not count, since spreadsheets change it."""
    return f"{TEXT_PREFIX}{digest(' '.join(text.split())):016x}"


def as_number(text: str) -> str:
    """Return `text` as a spreadsheet saves it, which takes it for a number: 007 is 7, and 1.10 is 1.1."""
    if not (number := _NUMBER.fullmatch(text)):
        return text
    return (number[1].lstrip("0") or "0") + (f".{number[2]}" if number[2] else "")


def by_number(names: Iterable[str]) -> dict[str, list[str]]:
    """Return those of `names` that are numbers, under what a spreadsheet makes of each."""
    found = defaultdict(list)
    for name in sorted(filter(_NUMBER.fullmatch, names)):
        found[as_number(name)].append(name)
    return found


class ExportKeys:
    """The key of each of an export's `rows`."""

    def __init__(self, rows: Rows) -> None:
        self.ids, self.texts = rows.columns["id"], rows.columns["text"]
        self.has_ids = len(rows.numbered) < len(self.ids)
        self.text_keys = list(map(text_key, self.texts))
        # The rows that have each id, be it only a row's number, and each text key.
        self.holders: defaultdict[str, list[int]] = defaultdict(list)
        self.keys = []
        for row, (id_, text) in enumerate(zip(self.ids, self.text_keys, strict=True)):
            key = text if row in rows.numbered else id_
            self.keys.append(f"{key}{REPEAT}{len(self.holders[key])}" if self.holders[key] else key)
            self.holders[id_].append(row)
            self.holders[text].append(row)
        self.places = {key: row for row, key in enumerate(self.keys)}

    def matching(self, key: str, text: str) -> tuple[str, ...]:
        """Return the keys of the rows that an id or a text `key` names. Of several, those with `text`."""
        rows = self.holders.get(key, [])
        alike = [row for row in rows if self.text_keys[row] == text_key(text)] if len(rows) > 1 else []
        return tuple(self.keys[row] for row in alike or rows)
