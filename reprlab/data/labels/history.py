"""The history of a corpus's labels: each that it was given and each that a model gave. It holds no text."""

import json
from collections.abc import Iterable
from dataclasses import MISSING, dataclass, field, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from reprlab.data.labels.keys import REPEAT
from reprlab.data.words import normalise
from reprlab.errors import InputError
from reprlab.files import replacing

FORMAT_VERSION = 1
PERSON = "person"
Labels = tuple[str, ...]


@dataclass(slots=True, eq=False)
class LabelEntry:
    """One label of one row. Entries stand in the order in which they were first seen."""

    # Where it was seen. `rename` is of a whole class, and `forget` keeps a row out for good.
    via: Literal["export", "correction", "predict", "rename", "forget"]
    # The row's key, as `keys.py` makes it.
    row: str = ""
    column: str = ""
    # As they were typed. A blank cell, a refusal and a class that is retired have none.
    labels: Labels = ()
    # PERSON, or the model that gave it.
    by: str = PERSON
    # When it was first seen, and when it was first missed where it had been.
    seen: str = ""
    until: str = ""
    # The file of corrections that holds it.
    file: str = ""
    # The output of ours that it is in, or came back in.
    batch: str = ""
    # The export's rows that a correction stands for, if their keys are not its own. Of a model's label, the
    # row's id and its text key.
    matches: Labels = ()
    # The old name of a class.
    was: str = ""
    # Of a model's label whose row was drawn for a check: the chance with which it was.
    chance: float = 0.0
    # Of such a label: whether the row had it already. It is then not ours when it comes back.
    is_repeat: bool = False

    @property
    def rows(self) -> Labels:
        """The keys of the rows that it labels."""
        return self.matches or (self.row,)


@dataclass
class History:
    """Entries, oldest first, and a hash of the files that they were last compared with."""

    entries: list[LabelEntry] = field(default_factory=list)
    sources: str = ""

    @property
    def forgotten(self) -> set[str]:
        """The keys of the rows that are kept out."""
        return {entry.row for entry in self.entries if entry.via == "forget"}

    def add_given(self, given: Iterable[LabelEntry]) -> None:
        """Add the labels that a model has `given`, unless they are here already or their row is forgotten."""
        known = {(e.batch, e.row, e.column): e for e in self.entries if e.via == "predict"}
        forgotten = self.forgotten
        for entry in (entry for entry in given if entry.row not in forgotten):
            if (kept := known.setdefault((entry.batch, entry.row, entry.column), entry)) is entry:
                self.entries.append(entry)
            kept.chance = max(kept.chance, entry.chance)  # any copy of a text may be the one that was drawn

    def forget(self, keys: Iterable[str], now: str) -> None:
        """Remove the entries of the rows with these `keys`, and keep those rows out from `now` on."""
        keys = set(keys)
        keys |= {e.row for e in self.entries if e.via == "correction" and keys.issuperset(e.rows)}
        self.entries = [entry for entry in self.entries if entry.row.partition(REPEAT)[0] not in keys]
        self.entries += [LabelEntry("forget", key, seen=now) for key in sorted(keys)]

    @classmethod
    def read(cls, path: Path) -> "History":
        """Return the history that `write` wrote to `path`."""
        history, number = cls(), 1
        try:
            with path.open(encoding="utf-8") as lines:
                header = json.loads(next(lines, ""))
                if header["format_version"] > FORMAT_VERSION:
                    raise InputError(f"{path} was written by a later release. Upgrade reprlab.")
                history.sources = header["sources"]
                for line in lines:
                    number += 1
                    history.entries.append(LabelEntry(**with_tuples(json.loads(line))))
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path}, line {number}: this is no history of labels ({error}).") from None
        return history

    def write(self, path: Path) -> None:
        """Write it to `path` as JSON Lines, without the fields that are at their defaults."""
        defaults = {f.name: MISSING if f.name == "by" else f.default for f in fields(LabelEntry)}
        with replacing(path) as fresh, fresh.open("w", encoding="utf-8", newline="\n") as file:
            file.write(json.dumps({"format_version": FORMAT_VERSION, "sources": self.sources}) + "\n")
            for entry in self.entries:
                stored = {
                    name: v for name, default in defaults.items() if (v := getattr(entry, name)) != default
                }
                file.write(json.dumps(stored, ensure_ascii=False) + "\n")


def with_tuples(stored: dict[str, Any]) -> dict[str, Any]:
    """Return a JSON object with its lists as tuples."""
    return {key: tuple(value) if isinstance(value, list) else value for key, value in stored.items()}


def timestamp() -> str:
    """Return the present time as entries hold it."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def folded(labels: Iterable[str]) -> frozenset[str]:
    """Return `labels` without their order and their case."""
    return frozenset(map(normalise, labels))
