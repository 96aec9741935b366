"""Read what a person has said in files of corrections, and tell it from what a model wrote there."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from reprlab.data.cells import RAW_COLUMN, Wanted, cell_text, column_key, joined_fields, joined_levels
from reprlab.data.corpus_options import TABLE_FORMATS, CorpusOptions
from reprlab.data.labels.history import Labels, folded
from reprlab.data.labels.keys import as_number, by_number
from reprlab.data.labels.stamps import Offer, Stamp, stamps_in
from reprlab.data.readers import tables
from reprlab.data.readers.formats import LABEL, SUFFIXES, table_records
from reprlab.data.readers.rows import parse_labels
from reprlab.data.readers.streams import Input
from reprlab.errors import InputError
from reprlab.files import visible_files

_YES = ("x", "y", "yes", "ok", "true", "1", "✓", "✔", "☑")
_NO = ("", "n", "no", "false", "0", "-")


@dataclass(frozen=True)
class Table:
    """The rows of a file of corrections, or of one of its sheets, by their numbers."""

    file: Input
    sheet: str | None
    layout: dict[str, Any]
    # The columns by which its header was found.
    found_by: tuple[str, ...]
    # Each row's cells, under their headers as `column_key` spells them.
    rows: dict[int, dict[str, Any]]

    def where(self, number: int) -> str:
        """Return the place of a row, for a message."""
        return f"{self.file}{f', sheet {self.sheet!r}' * bool(self.sheet)}, row {number}"


@dataclass(frozen=True)
class Correction:
    """What one row of a `table` says of one document, in one label column."""

    table: Table
    number: int
    id: str
    text: str
    # Its value in the corpus's `group` column.
    group: str
    column: str
    # What a person has typed or accepted. It is empty if nobody has.
    labels: Labels
    # If the row is ours: its stamp, and what we had offered.
    stamp: Stamp | None = None
    offer: Offer | None = None
    # Whether the labels stood in the user's own column already before we gave the file back.
    is_copied: bool = False

    @property
    def where(self) -> str:
        return self.table.where(self.number)


@dataclass
class CorrectionReader:
    """Reads the `corrections` of a corpus with these `options`, out of the local `inputs`."""

    options: CorpusOptions
    inputs: Mapping[str, Input]
    # The classes of each label column, by which typed labels are read.
    classes: Mapping[str, Collection[str]] = field(default_factory=dict)
    # Whether a folder's files go by when they were saved. Otherwise they go by their names.
    by_time: bool = False
    # The files of a folder that are no tables. It is filled as they are met.
    left_out: list[Input] = field(default_factory=list)

    def __iter__(self) -> Iterator[Correction]:
        for place in range(len(self.options.corrections)):
            for file in self._files(self.inputs[f"corrections.{place}"]):
                yield from self.in_file(file)

    def in_file(self, file: Input) -> Iterator[Correction]:
        """Yield the corrections of one `file`. Of a workbook that we wrote, only our sheets count."""
        found = [(table, self._stamps(table)) for table in self.tables_in(file)]
        ours = [(table, stamps) for table, stamps in found if any(stamps.values())]
        for table, stamps in ours or [
            (table, {}) for table in self._user_sheets([table for table, _ in found])
        ]:
            our_cells = {column_key(o.cell) for row in stamps.values() for s in row for o in s.offers}
            for number in table.rows:
                yield from self._in_row(table, number, stamps.get(number, []), our_cells)

    @cached_property
    def _columns(self) -> list[str]:
        return self.options.label or [LABEL]

    def _files(self, given: Input) -> list[Input]:
        if not given.path.is_dir():
            if not _is_table(given.path):
                raise InputError(
                    f"corrections: {given} is no table. Give CSV, TSV, Excel, Parquet or JSON Lines."
                )
            return [given]
        paths = sorted(visible_files(given.path), key=_natural)
        self.left_out += [given.below(path) for path in paths if not _is_table(path)]
        paths.sort(key=lambda path: path.stat().st_mtime_ns * self.by_time)
        return list(map(given.below, filter(_is_table, paths)))

    def tables_in(self, file: Input) -> list[Table]:
        """Return the table in a `file`, or each sheet of a workbook, that has texts or ids."""
        options, kind = self.options, SUFFIXES[file.path.suffix.lower()]
        keys = dict.fromkeys(
            [(*options.title, options.text), ("text",), *filter(all, [(options.id_column,)])]
        )
        found, complaints = [], []
        for sheet in tables.sheet_names(file) if kind == "xlsx" else [None]:
            settings = CorpusOptions.parse({"source": file.name, "sheet": sheet}, "corrections")
            for wanted in (Wanted(required, everything=True) for required in keys):
                try:
                    records = list(table_records(file, kind, wanted, settings))
                except InputError as error:
                    if "there is no column" in str(error):
                        complaints.append(error)
                        continue
                    if not str(error).endswith("is empty."):
                        raise
                    break
                rows = {
                    n: {column_key(k[1:]): v for k, v in row.items() if k[0] == RAW_COLUMN}
                    for n, row in records
                }
                levels = list(map(column_key, options.levels))
                for number, cells in rows.items():
                    if levels and levels[0] in cells:
                        path = joined_levels(map(cells.get, levels), f"{file}, row {number}")
                        key = column_key(options.label[0])
                        cells[key] = cells.get(key) or path
                found.append(Table(file, sheet, wanted.layout, wanted.required, rows))
                break
        if complaints and not found:
            raise InputError(f"corrections: {complaints[0]}")
        return found

    def _stamps(self, table: Table) -> dict[int, list[Stamp]]:
        return {n: stamps_in(cells, table.where(n), self._columns) for n, cells in table.rows.items()}

    def _user_sheets(self, sheets: list[Table]) -> list[Table]:
        """Return the tables of a user's own file that label documents. Ids alone may be of anything."""

        def has(table: Table, names: Collection[str]) -> bool:
            return any(column_key(name) in cells for cells in table.rows.values() for name in names)

        labelled = [table for table in sheets if has(table, [*self._columns, LABEL])]
        filled = [table for table in sheets if table.rows]
        if filled and not labelled and "is_array" not in filled[0].layout:  # JSON omits empty values
            where = filled[0].where(min(filled[0].rows))
            raise InputError(f"{where}: a table of corrections needs the column {self._columns[0]!r}.")
        if any(has(table, [self.options.text, "text"]) for table in filled):
            return [table for table in labelled if has(table, [self.options.text, "text"])]
        if len(labelled) > 1:
            names = " and ".join(repr(table.sheet) for table in labelled)
            raise InputError(
                f"corrections: in {labelled[0].file}, the sheets {names} have ids and labels, but no texts. "
                "Keep only the one that labels your documents."
            )
        return labelled

    def _in_row(
        self, table: Table, number: int, stamps: list[Stamp], our_cells: set[str]
    ) -> Iterator[Correction]:
        cells, where, options = table.rows[number], table.where(number), self.options

        def text(name: str | None) -> str:
            return cell_text(cells.get(column_key(name or RAW_COLUMN)), where)

        def user_label(column: str, offered: str = "") -> Labels:
            names = [column, offered or LABEL * (column == self._columns[0] and not stamps)]
            keys = [
                key for key in map(column_key, names) if key in cells and not (stamps and key in our_cells)
            ]
            return self._labels(cells[keys[0]], column, where, is_ours=bool(our_cells)) if keys else ()

        names = (*options.title, options.text)
        whole = joined_fields(
            list(map(text, names if set(map(column_key, names)) <= set(cells) else ["text"]))
        )
        for column in self._columns if not stamps else ():
            yield Correction(
                table, number, text(options.id_column), whole, text(options.group), column, user_label(column)
            )
        for stamp, offer in [(found, offer) for found in stamps for offer in found.offers]:
            column, is_audit = self._column_of(offer, where), stamp.command == "audit"
            shown = self._labels(cells.get(column_key(offer.cell)), column, where, is_ours=True, offer=offer)
            offered = offer.column or LABEL * (stamp.command == "suggest")
            user_labels = () if is_audit else user_label(column, offered)
            if _differs(shown, offer.wrote):
                said = shown
            elif _differs(user_labels, offer.had):
                said = user_labels
            elif _is_marked(text(stamp.accept), where):
                said = offer.guess or offer.wrote
            else:
                said = ()
            id_ = offer.id or text(f"{offer.side}id" if is_audit else options.id_column)
            document = id_, text(f"{offer.side}text") if is_audit else whole, text(options.group)
            yield Correction(
                table,
                number,
                *document,
                column,
                said or user_labels,
                stamp,
                offer,
                bool(user_labels and not said),
            )

    def _column_of(self, offer: Offer, where: str) -> str:
        if offer.column in self._columns:
            return offer.column
        if offer.column and len(self._columns) > 1:
            raise InputError(f"{where}: the corpus has no label column {offer.column!r}.")
        return self._columns[0]

    def _labels(
        self, cell: Any, column: str, where: str, *, is_ours: bool, offer: Offer | None = None
    ) -> Labels:
        """Return the labels in a cell. A class's name stays whole, and is spelled as the class is."""
        typed = "" if isinstance(cell, list | dict) else cell_text(cell, where)
        if offer and typed and not _differs((typed,), (" | ".join(offer.wrote),)):
            return offer.wrote
        known = self.classes.get(column, ())
        labels = (typed,) if typed in known else parse_labels(cell, None, where)
        # We join several labels by " | ". People leave out the spaces, and a class may hold the bar itself.
        for separator in filter(None, [" | " * is_ours, self.options.label_separator]):
            labels = tuple(p for label in labels for p in _split(label, separator, known, where))
        for label in labels if is_ours else ():
            if label not in known and set(parts := parse_labels(label, "|", where)) <= set(known):
                labels = (*(other for other in labels if other != label), *parts)
        numbers = self._numbered_classes.get(column, {})
        if isinstance(cell, int | float) and len(alike := numbers.get(as_number(typed), [])) > 1:
            raise InputError(
                f"{where}: the number {cell} may stand for the class {' or '.join(alike)}. Type an "
                "apostrophe before the label, so that the spreadsheet keeps it as text."
            )
        return tuple(
            alike[0] if len(alike := numbers.get(as_number(label), [])) == 1 else label for label in labels
        )

    @cached_property
    def _numbered_classes(self) -> dict[str, dict[str, list[str]]]:
        return {column: by_number(names) for column, names in self.classes.items()}


def _split(label: str, separator: str, known: Collection[str], where: str) -> Labels:
    return (label,) if label in known else parse_labels(label, separator, where)


def _differs(now: Labels, then: Labels) -> bool:
    """Return whether a person has typed. A spreadsheet that turns 007 into 7 has corrected nothing."""
    return bool(now) and _as_saved(now) != _as_saved(then)


def _as_saved(labels: Collection[str]) -> frozenset[str]:
    return folded(map(as_number, labels))


def _is_marked(mark: str, where: str) -> bool:
    if mark.lower() not in _YES + _NO:
        raise InputError(f"{where}: accept holds {mark[:40]!r}. Type x to accept, or leave it blank.")
    return mark.lower() in _YES


def _is_table(path: Path) -> bool:
    return SUFFIXES.get(path.suffix.lower()) in TABLE_FORMATS


def _natural(path: Path) -> list[Any]:
    """Return a key by which week10 comes after week9."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"(\d{1,18})", str(path).lower()))]
