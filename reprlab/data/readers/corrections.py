"""Read what a person has said in a file of corrections, and tell it from what a model wrote there."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from reprlab.data.cells import OWN, Wanted, cell_text, column_key, joined_fields
from reprlab.data.corpus_options import TABLE_FORMATS, CorpusOptions
from reprlab.data.readers import tables
from reprlab.data.readers.formats import LABEL, format_of, table_records
from reprlab.data.readers.rows import parse_labels
from reprlab.data.readers.streams import Input
from reprlab.errors import InputError
from reprlab.files import visible_files

# The columns that our commands add for this: a mark that takes the model's word, what the model said, and in
# an audit, the label as it stood and the column that it is of.
ACCEPT, GUESS, WAS, LABEL_COLUMN = "accept", "guess", "was", "label_column"
_YES = ("x", "y", "yes", "ok", "true", "1", "✓", "✔", "☑")
_NO = ("", "n", "no", "false", "0", "-")
_OUR_PREFIXES = re.compile("^(predicted_|suggested_)+")


@dataclass(frozen=True)
class Correction:
    """One row of a file of corrections. Without `labels`, nobody has confirmed anything in it."""

    where: str
    id: str
    text: str
    # By the corpus's label columns.
    labels: dict[str, tuple[str, ...]]
    # Whether a model picked the row, so that it says nothing of what new text is like.
    is_picked: bool
    # Its value in the corpus's `group` column.
    group: str
    # Whether `predict` left it to a person.
    was_refused: bool = False

    @property
    def file(self) -> str:
        return self.where.rpartition(",")[0]


def read_corrections(options: CorpusOptions, inputs: Mapping[str, Input]) -> Iterator[Correction]:
    """Yield every row of the corpus's `corrections`, in their order. A folder's files go by their names."""
    for place in range(len(options.corrections)):
        given = inputs[f"corrections.{place}"]
        paths = sorted(visible_files(given.path), key=_natural) if given.path.is_dir() else []
        for file in map(given.below, paths) if given.path.is_dir() else [given]:
            for where, cells in _rows(file, options):
                yield from _Row(where, cells, options).corrections()


def _natural(path: Any) -> list[Any]:
    """So that week10 comes after week9."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"(\d{1,18})", str(path).lower()))]


def _rows(file: Input, options: CorpusOptions) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the rows of a table, or of each sheet of a workbook that has texts or ids."""
    settings = CorpusOptions.parse({"source": file.name}, "corrections")
    if (kind := format_of(file, settings)) not in TABLE_FORMATS:
        raise InputError(f"corrections: {file} is no table. Give CSV, TSV, Excel, Parquet or JSON Lines.")
    keys = dict.fromkeys([(*options.title, options.text), ("text",), *filter(all, [(options.id_column,)])])
    complaints, is_read = [], False
    for sheet in tables.sheet_names(file) if kind == "xlsx" else [None]:
        for required in keys:
            wanted = Wanted(required, everything=True)
            try:
                records = list(
                    table_records(file, kind, wanted, settings.model_copy(update={"sheet": sheet}))
                )
            except InputError as error:
                if "there is no column" not in str(error) and not str(error).endswith("is empty."):
                    raise
                complaints.append(error)
                continue
            is_read, name = True, f"{file}, sheet {sheet!r}" if sheet else file
            for number, row in records:
                yield f"{name}, row {number}", {column_key(k[1:]): v for k, v in row.items() if k[0] == OWN}
            break
    if not is_read:
        raise InputError(f"corrections: {complaints[0]}")


class _Row:
    def __init__(self, where: str, cells: dict[str, Any], options: CorpusOptions) -> None:
        self.where, self.cells, self.options = where, cells, options
        self.columns = options.label or [LABEL]
        # Where her file had one of our names already, ours has the most prefixes.
        self.ours = {_OUR_PREFIXES.sub("", key): key for key in sorted(cells, key=len)}

    def corrections(self) -> Iterator[Correction]:
        if WAS in self.cells or {"label_probability", "nearness", "other_text"} & set(self.cells):
            return self._audited()
        is_suggested = "stands_for" in self.ours
        is_predicted = not is_suggested and (
            "runner_up" in self.ours or len({GUESS, "confidence", "reason"} & set(self.ours)) > 1
        )
        labels = {}
        for place, column in enumerate(self.columns):
            suffix = column_key(f"_{column}") * bool(place)
            own = (
                self._routed(suffix) if is_predicted else self._accepted(GUESS) * (is_suggested and not place)
            )
            key = self._her_column(column, is_predicted)
            typed = self._labels(key, self.options.label_separator or "|" * is_suggested) if key else ()
            labels[column] = (own or typed) if is_predicted else (typed or own)
        if not (is_predicted or is_suggested or any(self._her_column(c, False) for c in self.columns)):
            self._refuse_unlabelled()
        names = [column_key(name) for name in (*self.options.title, self.options.text)]
        fields = list(map(self._text, names if set(names) <= set(self.cells) else ["text"]))
        made = self._made(self.options.id_column, joined_fields(fields), labels, is_suggested)
        was_refused = is_predicted and bool(self._text(self.ours.get("reason", "")))
        return iter([replace(made, was_refused=was_refused)])

    def _refuse_unlabelled(self) -> None:
        if not self.where.rpartition(",")[0].lower().endswith(("json", "jsonl")):  # JSON omits empty values
            raise InputError(f"{self.where}: a table of corrections needs the column {self.columns[0]!r}.")

    def _her_column(self, column: str, is_predicted: bool) -> str | None:
        """The key of the cell that only a person fills, if the table has one."""
        keys = [column_key(column), *[LABEL] * (column == self.columns[0] and not is_predicted)]
        return next(
            (k for k in keys if k in self.cells and not (is_predicted and self.ours.get(LABEL) == k)), None
        )

    def _routed(self, suffix: str) -> tuple[str, ...]:
        """A label in the column of `predict` is hers if the model gave none there, or gave another."""
        label, guess, runner_up = (
            self._labels(self.ours.get(name + suffix, ""), "|") for name in (LABEL, GUESS, "runner_up")
        )
        was_empty = bool(self._text(self.ours.get(f"reason{suffix}", "")))
        is_changed = _folded(label) != _folded(guess) if guess else _folded(label) == _folded(runner_up)
        if label and (was_empty or is_changed):
            return label
        return self._accepted((LABEL if label else GUESS) + suffix)

    def _audited(self) -> Iterator[Correction]:
        column = self._text(LABEL_COLUMN) or self.columns[0]
        if column not in self.columns:
            raise InputError(f"{self.where}: the corpus has no label column {column!r}.")
        for side in ("", "other_")[: 1 + ("other_text" in self.cells)]:
            if side + WAS not in self.cells:
                raise InputError(
                    f"{self.where}: this audit lacks the column {WAS!r}, so its edits "
                    "cannot be told from the "
                    "rest. Audit again, or keep only the edited rows with their id, text and label."
                )
            label = self._labels(side + LABEL, "|")
            is_changed = _folded(label) != _folded(self._labels(side + WAS, "|"))
            said = label if label and is_changed else self._accepted("suggested")
            yield self._made(f"{side}id", self._text(f"{side}text"), {column: said}, True)

    def _made(
        self, id_column: str, text: str, labels: dict[str, tuple[str, ...]], picked: bool
    ) -> Correction:
        id_, group = (self._text(column_key(name or OWN)) for name in (id_column, self.options.group))
        return Correction(self.where, id_, text, {k: own for k, own in labels.items() if own}, picked, group)

    def _accepted(self, name: str) -> tuple[str, ...]:
        mark = self._text(self.ours.get(ACCEPT, "")).lower()
        if mark not in _YES + _NO:
            raise InputError(
                f"{self.where}: {ACCEPT} holds {mark[:40]!r}. Type x to accept, or leave it blank."
            )
        return self._labels(self.ours.get(name, ""), "|") if mark in _YES else ()

    def _labels(self, key: str, separator: str) -> tuple[str, ...]:
        return parse_labels(self.cells.get(key), separator or None, self.where)

    def _text(self, key: str) -> str:
        return cell_text(self.cells.get(key), self.where)


def _folded(labels: tuple[str, ...]) -> set[str]:
    """A spreadsheet that turns 007 into 7, or true into TRUE, has corrected nothing."""
    return {re.sub(r"^0+(?=\d)|(?<=\d)[.,]0+$", "", label.casefold()) for label in labels}
