"""CSV and TSV."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from reprlab.data.readers.grids import HEADER_SEARCH_ROWS, GridRow, Record, Wanted, under_header
from reprlab.data.readers.streams import Input
from reprlab.data.tokenizers import MAX_DOCUMENT_CHARACTERS
from reprlab.errors import InputError

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\0"
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')


def read_delimited(file: Input, wanted: Wanted, separator: str | None) -> Iterator[Record]:
    return under_header(split_lines(file, separator or _find_separator(file, wanted)), wanted, file.name)


def split_lines(file: Input, separator: str) -> Iterator[GridRow]:
    if separator == "\t" and _has_a_row_per_line(file):
        return _split_at_tabs(file)
    return _split_with_quotes(file, separator)


def _find_separator(file: Input, wanted: Wanted) -> str:
    """The one under which an early line is a header with the wanted columns."""
    lines = [line[:100_000] for line in islice(filter(str.strip, file.lines()), HEADER_SEARCH_ROWS)]
    csv.field_size_limit(MAX_DOCUMENT_CHARACTERS)
    for line in lines:
        for separator in _SEPARATORS:
            header = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            if wanted.all_in(header) and (len(header) > 1 or not any(map(line.count, _SEPARATORS))):
                return separator if len(header) > 1 else _NO_SEPARATOR
    # No header matches. The likeliest separator lets the error list the columns that there are.
    return max(_SEPARATORS, key=lambda separator: sum(separator in line for line in lines))


def _has_a_row_per_line(file: Input) -> bool:
    """Most TSV is never quoted, so a quotation mark in it must not swallow the lines that follow."""
    tabs = 0
    for line in file.lines():
        if not line.strip():
            continue
        fields = line.rstrip("\n").split("\t")
        opens_a_field = fields[-1].startswith('"') and fields[-1].count('"') % 2 == 1
        if tabs and (len(fields) - 1 != tabs or (opens_a_field and len(fields) - 1 < tabs)):
            return not any(field.startswith('"') for text in file.lines() for field in text.split("\t"))
        tabs = tabs or len(fields) - 1
    return True


def _split_at_tabs(file: Input) -> Iterator[GridRow]:
    for number, line in enumerate(file.lines(), 1):
        fields = line.rstrip("\n").split("\t")
        yield number, [m[1].replace('""', '"') if (m := _QUOTED.fullmatch(f)) else f for f in fields]


def _split_with_quotes(file: Input, separator: str) -> Iterator[GridRow]:
    csv.field_size_limit(MAX_DOCUMENT_CHARACTERS)
    reader = csv.reader(file.lines(), delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            problem = f"the document is over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters"
        else:
            problem = 'a quoted field is not closed where it should be. Inside quotes, write " as ""'
        raise InputError(f"{file}, row {number}: {problem}.") from None
