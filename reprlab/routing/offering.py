"""Stamp the tables that ask a person for labels, and note the labels that a model gives."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from reprlab.data.cells import PATH_SEPARATOR, cell_text, column_key, joined_levels
from reprlab.data.labels.history import LabelEntry, Labels, timestamp
from reprlab.data.labels.observing import given_entry
from reprlab.data.labels.stamps import ACCEPT, GUESS, STAMP, Offer, Stamp
from reprlab.data.new_rows import NewRows
from reprlab.data.readers.rows import parse_labels
from reprlab.errors import InputError
from reprlab.files import hash_json


@dataclass(frozen=True)
class Offering:
    """The user's `rows`, which a `model` labels in these `columns`. The rest are the user's corpus's keys."""

    rows: NewRows
    model: str
    columns: Sequence[str]
    id_column: str = "id"
    label_separator: str | None = None

    def predicted(self, routed: pd.DataFrame, chances: Sequence[float] = ()) -> list[Stamp]:
        """Return a stamp for each row of the table that `route` gave, with its guesses.

        `chances` has, for each row that is to be checked, the chance with which it was drawn, and otherwise
        0.
        """
        names = self.rows.free_names([*routed.columns, ACCEPT], "predicted")
        ids, by_column = self._ids(), []
        for place, column in enumerate(self.columns):
            label, guess = (name + f"_{column}" * bool(place) for name in ("label", GUESS))
            cells = zip(
                ids,
                map(_listed, routed[label]),
                map(_listed, routed[guess]),
                self._user_labels(column),
                chances or [0.0] * len(ids),
                strict=True,
            )
            by_column.append(
                [
                    Offer(column, id_, names[label], wrote, () if wrote else best, had, chance=chance)
                    for id_, wrote, best, had, chance in cells
                ]
            )
        batch = hash_json([self.model, list(self.rows.texts), ids, list(routed["label"]), list(chances)])[:10]
        return [
            Stamp("predict", offers, self.model, batch, names[ACCEPT])
            for offers in zip(*by_column, strict=True)
        ]

    def suggested(self, picks: pd.DataFrame) -> list[Stamp]:
        """Return a stamp for each of the `picks` that `suggest` gave."""
        ids, user_labels = self._ids(), list(map(self._user_labels, self.columns))
        accept, batch = (
            self.rows.free_names([ACCEPT], "suggested")[ACCEPT],
            hash_json(list(self.rows.texts))[:10],
        )
        stamps = []
        for row, guess in picks.get(GUESS, pd.Series("", picks.index)).items():
            offers = (
                Offer(column, ids[row], guess=_listed(guess * (not place)), had=user_labels[place][row])
                for place, column in enumerate(self.columns)
            )
            stamps.append(Stamp("suggest", tuple(offers), self.model, batch, accept))
        return stamps

    def entries(self, stamps: Sequence[Stamp]) -> list[LabelEntry]:
        """Return the history's entries for the `stamps` of `predicted`."""
        now, found = timestamp(), []
        for text, stamp in zip(self.rows.texts, stamps, strict=True):
            for offer in stamp.offers if text else ():
                found.append(given_entry(offer.id, text, offer.column, offer, stamp.model, stamp.batch, now))
        return list(filter(None, found))

    def _raw(self, name: str) -> list[Any]:
        table = self.rows.table
        headers = [header for header in table.columns if column_key(header) == column_key(name)]
        if not headers and PATH_SEPARATOR in name:
            levels = map(self._raw, name.split(PATH_SEPARATOR))
            return [joined_levels(cells, name) for cells in zip(*levels, strict=True)]
        return list(table[headers[0]]) if headers and name else [None] * len(table)

    def _ids(self) -> list[str]:
        cells = self._raw("" if self.rows.is_numbered else self.id_column)
        return ["" if isinstance(cell, list | dict) else cell_text(cell, self.id_column) for cell in cells]

    def _user_labels(self, column: str) -> list[Labels]:
        found: list[Labels] = []
        for cell in self._raw(column):
            found.append(())
            with suppress(InputError):  # it need not be a label at all
                found[-1] = parse_labels(cell, self.label_separator, column)
        return found


def with_stamps(table: pd.DataFrame, stamps: Sequence[Stamp]) -> pd.DataFrame:
    """Return a `table` with the column of its `stamps` at its end."""
    return table.assign(**{STAMP: list(map(str, stamps))})


def stamped_audit(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """Return the audit's table of this `name` as a person gets it to edit."""
    column, sides = name.partition("label errors in ")[2], [s for s in ("", "other_") if f"{s}label" in table]
    batch, stamps = hash_json([name, table["id"].tolist(), table["label"].tolist()])[:10], []
    for row in table.to_dict("records"):
        guess = _listed(row.get("suggested", ""))
        offers = (
            Offer(column, row[f"{s}id"], f"{s}label", _listed(row[f"{s}label"]), guess, side=s) for s in sides
        )
        stamps.append(Stamp("audit", tuple(offers), batch=batch))
    return with_stamps(table.assign(**{ACCEPT: ""}) if "suggested" in table else table, stamps)


def _listed(cell: str) -> Labels:
    return tuple(filter(None, cell.split(" | ")))
