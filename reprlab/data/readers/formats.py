"""One file, in any format, as records of text, labels, id and split."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from reprlab.data import trees
from reprlab.data.cells import RAW_COLUMN, Wanted, cell_text, is_blank, joined_fields, joined_levels
from reprlab.data.corpus_options import WHOLE, CorpusOptions, Format
from reprlab.data.readers import delimited, tables
from reprlab.data.readers.grids import Record
from reprlab.data.readers.streams import Input
from reprlab.data.tokenizers import check_size
from reprlab.errors import InputError
from reprlab.files import visible_files

SUFFIXES: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".txt": "lines",
}
# The label column of formats that have no header.
LABEL = "label"
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")


@dataclass(slots=True)
class Document:
    """One document as a reader finds it. `where` names its place in error messages."""

    where: str
    text: Any
    labels: dict[str, Any] = field(default_factory=dict)
    id: Any = None
    split: Any = None
    paired_text: Any = None
    extras: dict[str, Any] = field(default_factory=dict)
    # A table's whole row, if that was asked for.
    cells: dict[str, Any] | None = None
    # Its value in the column that `group` names, where None stands for a source without columns.
    group: str | None = None
    # Of a table's row: its file and format, what the reader found out about the file, and its number there.
    origin: tuple[Input, Format, dict[str, Any], int] | None = None

    def id_in(self, split: str, number: int) -> str:
        """Return the user's id, or else its number in the file of that split."""
        return cell_text(self.id, self.where) or (str(number) if split == WHOLE else f"{split}-{number}")


def format_of(file: Input, options: CorpusOptions) -> Format:
    """Return the format of a `file`: the one in `options`, or else the one that its name tells."""
    if options.format:
        return options.format
    if file.path.is_dir():
        return "folders"
    by_suffix = SUFFIXES.get(file.path.suffix.lower())
    if by_suffix is None:
        raise InputError(
            f"{file}: the name does not tell the format. Use one of {', '.join(SUFFIXES)}, or set `format`."
        )
    # Spreadsheets export tables as .txt too, and only a table has columns to name.
    names_columns = (
        options.label or options.extras or options.title or options.group or options.text != "text"
    )
    may_be_table = by_suffix == "lines" and names_columns and not (options.label_file and options.header)
    return "csv" if may_be_table and not _is_fasttext(file) else by_suffix


def read_documents(
    file: Input, options: CorpusOptions, vocabulary: list[str], whole_rows: bool = False
) -> Iterator[Document]:
    """Yield the documents of a `file`. Word ids index `vocabulary`. `whole_rows` keeps a table's cells."""
    match kind := format_of(file, options):
        case "folders":
            if not file.path.is_dir():
                raise InputError(f"{file} is a file, but `format: folders` needs a folder or an archive.")
            return _read_folders(file)
        case "lines":
            if _is_fasttext(file):
                return _read_fasttext(file)
            if not options.format:
                _refuse_table(file)
            return (Document(f"{file}, line {n}", line) for n, line in enumerate(file.lines(), 1))
        case "docnade" | "docnade_ids":
            return _read_docnade(file, vocabulary if kind == "docnade_ids" else None)
        case "trees":
            return _read_trees(file, options)
        case "octis":
            return _read_octis(file)
        case _:
            return _read_table(file, kind, options, whole_rows)


def _is_fasttext(file: Input) -> bool:
    lines = list(islice(filter(str.strip, file.lines()), 200))
    return sum(_FASTTEXT_LABEL.search(line) is not None for line in lines) > len(lines) / 2


def _read_fasttext(file: Input) -> Iterator[Document]:
    """Yield a document for each line. Any word that begins with `__label__` is a label."""
    for number, line in enumerate(file.lines(), 1):
        yield Document(
            f"{file}, line {number}", _FASTTEXT_LABEL.sub("", line), {LABEL: _FASTTEXT_LABEL.findall(line)}
        )


def _refuse_table(file: Input) -> None:
    """Raise InputError if a file of lines looks like a table.

    Read as lines, a table's labels would become words of its texts, and flatter every score.
    """
    lines = [line.strip() for line in islice(filter(str.strip, file.lines()), 200)]
    tabs = Counter(line.count("\t") for line in lines if "\t" in line)
    if len(lines) > 1 and max(tabs.values(), default=0) >= 0.9 * len(lines):
        raise InputError(
            f"{file} looks like a table, with tabs between its fields. Name its columns with "
            "`text` and `label`; "
            "if it has no header, set `header: false` and give their numbers. To read whole lines, set "
            "`format: lines`."
        )


def _read_table(file: Input, kind: Format, options: CorpusOptions, whole_rows: bool) -> Iterator[Document]:
    single = filter(None, (options.text, options.paired_text, options.score, options.time, options.grade))
    wanted = Wanted(*options.columns(*single, *options.query, *options.title), whole_rows)
    wanted = replace(wanted, repeatable=tuple(options.label))
    id_column, split_column = options.id_column, options.split_column
    for number, row in table_records(file, kind, wanted, options):
        labels = {name: _label_cells(row, name) for name in options.label}
        split = (row[split_column] or "") if split_column in row else None
        where, text = f"{file}, row {number}", row.get(options.text)
        if options.levels:
            labels[options.label[0]] = joined_levels(map(row.get, options.levels), where)
        extras = {key: row.get(name) for key in ("score", "time") if (name := getattr(options, key))}
        if options.query:
            extras["query"] = joined_fields([cell_text(row.get(name), where) for name in options.query])
            extras["grade"] = row.get(options.grade) if options.grade else 1
        if options.title:
            text = joined_fields([cell_text(row.get(name), where) for name in (*options.title, options.text)])
        second = row.get(options.paired_text or "")
        cells = (
            {key[1:]: tables.as_stored(value) for key, value in row.items() if key.startswith(RAW_COLUMN)}
            if whole_rows
            else None
        )
        group = cell_text(row.get(options.group or ""), where)
        origin = (file, kind, wanted.layout, number)
        yield Document(where, text, labels, row.get(id_column), split, second, extras, cells, group, origin)


def _label_cells(row: dict[str, Any], name: str) -> Any:
    """Return the cell of a label column, or a list of the cells if its header comes several times."""
    further = [cell for key, cell in row.items() if key.startswith(name + RAW_COLUMN)]
    return [row.get(name), *further] if further else row.get(name)


def table_records(file: Input, kind: Format, wanted: Wanted, options: CorpusOptions) -> Iterator[Record]:
    """Yield the number and the `wanted` cells of each row of a table in the format `kind`."""
    if kind == "jsonl":
        return tables.read_json_lines(file, wanted)
    if kind == "parquet":
        return tables.read_parquet(file, wanted)
    if kind == "xlsx":
        return tables.read_workbook(file, wanted, options.sheet, options.header)
    records = delimited.read_delimited(file, wanted, options.separator, options.quote, options.header)
    # Orange's .tab files give the columns' types and roles on lines 2 and 3.
    return (record for record in records if kind != "orange" or record[0] > 3)


def _read_folders(folder: Input) -> Iterator[Document]:
    """Yield a document for each file. The folder that it lies in is its class."""
    files = [(path, path.relative_to(folder.path)) for path in visible_files(folder.path)]
    has_classes = any(len(relative.parts) > 1 for _, relative in files)
    for path, relative in files:
        file = folder.below(path)
        if has_classes and len(relative.parts) == 1:
            continue  # it has no class; the data report lists it
        text = ""
        lines = file.lines()
        while block := "".join(islice(lines, 10_000)):
            text += block
            check_size(text, file.name)
        yield Document(
            file.name, text, {LABEL: [relative.parts[0]]} if has_classes else {}, relative.as_posix()
        )


def _read_docnade(file: Input, vocabulary: list[str] | None) -> Iterator[Document]:
    """Read rows of `label,text` or `label,ids`, with no header. Several labels are joined by colons."""
    for number, cells in delimited.split_lines(file, ","):
        where = f"{file}, row {number}"
        if all(map(is_blank, cells)):
            continue
        if len(cells) != 2:
            raise InputError(
                f"{where} has {len(cells)} fields; the DocNADE formats have two, label and text."
            )
        label, text = cells
        if vocabulary is not None:
            for word in text.split():
                if not (word.isdecimal() and len(word) < 10 and int(word) < len(vocabulary)):
                    raise InputError(
                        f"{where}: {word!r:.40} is not an id in a vocabulary of {len(vocabulary)} words."
                    )
            text = " ".join(vocabulary[int(word)] for word in text.split())
        yield Document(where, text, {LABEL: label.split(":")})


def _read_octis(file: Input) -> Iterator[Document]:
    """Read text, split and label between tabs, with no header. The last two are optional."""
    for number, line in enumerate(file.lines(), 1):
        text, *rest = line.rstrip("\n").split("\t")
        if len(rest) > 2:
            raise InputError(
                f"{file}, line {number} has {len(rest) + 1} fields; OCTIS has text, split, label."
            )
        if line.strip():
            split, label = [*rest, None, None][:2]
            yield Document(f"{file}, line {number}", text, {LABEL: label}, split=split)


def _read_trees(file: Input, options: CorpusOptions) -> Iterator[Document]:
    """Read a tree from each line. Its leaves are the text, and its root's label is the label."""
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            where = f"{file}, line {number}"
            check_size(line, where)
            tree = trees.parse(line, where)
            labels = {LABEL: [label for label in tree.labels[-1:] if label != trees.NO_LABEL]}
            renamed = trees.written(tree, lambda label: options.label_map.get(label, label))
            yield Document(where, tree.text, labels, extras={"tree": renamed})


def has_known_suffix(path: Path) -> bool:
    """Return whether any suffix of `path` names a format."""
    return any(suffix.lower() in SUFFIXES for suffix in path.suffixes)
