"""The column by which a table of ours says so itself, and what we had written in each row.

A spreadsheet may turn 007 into 7 in other cells, and people sort, copy and rename. The stamp is JSON in a
cell of the row, so it survives all that.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, dataclass, fields
from typing import Any, Literal

from reprlab.data.cells import cell_text, column_key
from reprlab.data.labels.history import Labels, with_tuples
from reprlab.data.readers.rows import parse_labels
from reprlab.errors import InputError

FORMAT_VERSION = 1
STAMP, ACCEPT, GUESS, CHECK = "reprlab", "accept", "guess", "check"
_OPENING = '{"reprlab":'
_PREFIXES = re.compile("^(predicted_|suggested_)+")


@dataclass(frozen=True)
class Offer:
    """What a row of our table offers a person, for one label column of one document."""

    # The corpus's label column. Blank stands for its first.
    column: str = ""
    id: str = ""
    # The header of the cell that we filled and that a person may change, and what we put there.
    cell: str = ""
    wrote: Labels = ()
    # What a mark under `accept` takes, unless that is what we wrote.
    guess: Labels = ()
    # What the user's own label column held.
    had: Labels = ()
    # Begins the headers of the document's id and text, in a row that shows two documents.
    side: str = ""
    # If the row was drawn for a check: the chance with which it was.
    chance: float = 0.0


@dataclass(frozen=True)
class Stamp:
    """The command that wrote a row, and what it offers."""

    command: Literal["predict", "suggest", "audit"]
    offers: tuple[Offer, ...]
    # The model, and a hash that the rows of one output share.
    model: str = ""
    batch: str = ""
    # The header of the cell that takes the user's mark.
    accept: str = ACCEPT

    def __str__(self) -> str:
        stored = _without_defaults(self) | {"offers": list(map(_without_defaults, self.offers))}
        return json.dumps({STAMP: FORMAT_VERSION, **stored}, ensure_ascii=False, separators=(",", ":"))


def _without_defaults(record: Any) -> dict[str, Any]:
    return {
        f.name: value
        for f in fields(record)
        if (value := getattr(record, f.name)) != f.default or f.default is MISSING
    }


def stamps_in(cells: Mapping[str, Any], where: str, columns: list[str]) -> list[Stamp]:
    """Return the stamps among a row's `cells`, oldest first. `columns` are the corpus's label columns."""
    found = [
        _parsed(cell, where) for cell in cells.values() if isinstance(cell, str) and cell.startswith(_OPENING)
    ]
    return found or list(_recognised(cells, where, columns))


def _parsed(cell: str, where: str) -> Stamp:
    try:
        stored = json.loads(cell)
        if stored.pop(STAMP) <= FORMAT_VERSION:
            offers = tuple(Offer(**with_tuples(offer)) for offer in stored.pop("offers"))
            return Stamp(offers=offers, **stored)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(
            f"{where}: the cell under {STAMP!r} has been edited. Undo that, or empty it."
        ) from None
    raise InputError(f"{where} was written by a later release. Upgrade reprlab.")


def _recognised(cells: Mapping[str, Any], where: str, columns: list[str]) -> Iterator[Stamp]:
    """Yield the stamp of a row that has none, if it has columns which only we write.

    Earlier releases wrote no stamps, and a person may delete that column.
    """
    # Where the user's file had one of our names already, ours has the most prefixes.
    ours = {_PREFIXES.sub("", key): key for key in sorted(cells, key=len)}

    def labels(name: str) -> Labels:
        return parse_labels(cells.get(ours.get(name, "")), "|", where)

    accept = ours.get(ACCEPT, ACCEPT)
    if {"label_probability", "nearness", "other_text"} & set(cells) and {"split", "label"} <= set(cells):
        if "was" not in cells:
            raise InputError(
                f"{where}: this audit lacks the column {STAMP!r}, so its edits cannot be told from the rest. "
                "Audit again, or keep only the edited rows with their id, text and label."
            )
        column, sides = (
            cell_text(cells.get("label_column"), where),
            ("", "other_")[: 1 + ("other_text" in cells)],
        )
        offers = [
            Offer(column, "", f"{s}label", labels(f"{s}was"), labels("suggested"), side=s) for s in sides
        ]
        yield Stamp("audit", tuple(offers))
    elif "stands_for" in ours:
        yield Stamp("suggest", (Offer(guess=labels(GUESS)),), accept=accept)
    elif {"runner_up", "confidence", "label"} <= set(ours):
        offers = []
        for place, column in enumerate(columns):
            suffix = column_key(f"_{column}") * bool(place)
            shown, guess, runner_up = (labels(name + suffix) for name in ("label", GUESS, "runner_up"))
            # Without `guess`, only a change to the runner-up shows that a person has typed.
            wrote = () if labels(f"reason{suffix}") else guess or (shown if shown != runner_up else ())
            offers.append(Offer(column, "", ours.get(f"label{suffix}", ""), wrote, guess))
        yield Stamp("predict", tuple(offers), accept=accept)
