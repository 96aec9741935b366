"""CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise, product
from typing import Any

from reprlab.data.cells import Wanted
from reprlab.data.readers.grids import HEADER_SEARCH_ROWS, GridRow, Record, under_header
from reprlab.data.readers.streams import Input
from reprlab.data.tokenizers import MAX_DOCUMENT_CHARACTERS
from reprlab.errors import InputError
from reprlab.terminal import revived

_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\0"
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')


def read_delimited(
    file: Input, wanted: Wanted, separator: str | None, quote: str | None = "auto", header: bool = True
) -> Iterator[Record]:
    """Yield the `wanted` cells of each row. The other arguments are the corpus keys of those names."""
    separator = separator or find_separator(file, quote, wanted if header else None) or _NO_SEPARATOR
    wanted.layout["separator"] = None if separator == _NO_SEPARATOR else separator
    rows = ((number, list(map(revived, cells))) for number, cells in split_lines(file, separator, quote))
    return under_header(rows, wanted, file.name, header=header)


def split_lines(file: Input, separator: str, quote: str | None = "auto") -> Iterator[GridRow]:
    """Yield each row's number and cells. With `quote` at `auto`, a TSV is read with or without quotes."""
    if quote == "auto" and separator == "\t" and _has_a_row_per_line(file):
        return _split_at_tabs(file)
    return _split_with_quotes(file, separator, quote)


def _dialect(separator: str, quote: str | None) -> dict[str, Any]:
    quoting = {"quotechar": quote.replace("auto", '"')} if quote else {"quoting": csv.QUOTE_NONE}
    csv.field_size_limit(MAX_DOCUMENT_CHARACTERS)
    return {"delimiter": separator, "skipinitialspace": separator != " ", **quoting}


def find_separator(file: Input, quote: str | None, wanted: Wanted | None = None) -> str | None:
    """Return the character between a file's fields, or None if each line is one field.

    It is the one that splits an early line into a header with the `wanted` columns. Without such a line, it
    is the one that splits the most early lines into equally many fields.
    """
    # More lines than a header may lie below, so that one which is too far down is reported as that.
    lines = [line[:100_000] for line in islice(filter(str.strip, file.lines()), 100 * HEADER_SEARCH_ROWS)]
    for line, separator in product(lines, ",;\t|") if wanted else []:
        header = next(csv.reader([line], **_dialect(separator, quote)))
        if wanted and wanted.all_in(header) and (len(header) > 1 or not any(map(line.count, _SEPARATORS))):
            return separator if len(header) > 1 else None
    lines = lines[:HEADER_SEARCH_ROWS]

    def even_rows(separator: str) -> int:
        widths = Counter(len(row) for row in csv.reader(lines, **_dialect(separator, quote)) if len(row) > 1)
        return max(widths.values(), default=0)

    best = max(_SEPARATORS, key=even_rows)
    # Sentences in a .txt hold commas too, but not equally many.
    needed = len(lines) / 2 if file.path.suffix.lower() == ".txt" and not wanted else 0
    return best if even_rows(best) > needed else None


def _has_a_row_per_line(file: Input) -> bool:
    """Return whether a TSV is to be split at every tab and line break, with its quotation marks as text.

    Most TSV is written without quoting. Read as quoted, a text that begins with a quotation mark would run on
    into the rows below it. Where both readings are plausible, raise InputError.
    """
    if not any(line.startswith('"') or '\t"' in line for line in file.lines()):
        return True
    lines = [line.rstrip("\n").split("\t") for line in file.lines()]
    width = Counter(len(cells) for cells in lines if len(cells) > 1).most_common(1)
    whole = [cells if width and len(cells) == width[0][0] else None for cells in lines]
    try:
        starts = [number - 1 for number, _ in _split_with_quotes(file, "\t", '"')]
    except InputError:  # as quoted text it is broken, which is an error only if its lines are no rows either
        filled = [cells for line, cells in zip(lines, whole, strict=True) if "".join(line).strip()]
        return all(filled[next((n for n, cells in enumerate(filled) if cells), 0) :]) or not width
    spans = [range(start, end) for start, end in pairwise([*starts, len(lines)]) if end - start > 1]
    firsts = {_shape(lines[start][0]) for start in starts}
    for span in spans:
        # Each line of this quoted field could be a row of its own. That is rare for a line break in a text.
        if all(whole[n] for n in span) and (len(span) > 2 or _shape(lines[span[1]][0]) in firsts):
            raise InputError(
                f'{file}, line {span[0] + 1}: a field opens with ", and line {span[-1] + 1} closes it. '
                "These may be one row or several. If quotation marks are plain text here, set "
                "`quote: null`, and if they enclose fields, `quote: '\"'`."
            )
    return not spans and len({len(lines[start]) for start in starts if "".join(lines[start]).strip()}) == 1


def _shape(cell: str) -> str:
    """Return a cell with its numbers blanked out, so that ids such as T-1 and T-2 look alike."""
    return re.sub(r"\d+", "0", cell.strip())


def _split_at_tabs(file: Input) -> Iterator[GridRow]:
    for number, line in enumerate(file.lines(), 1):
        fields = line.rstrip("\n").split("\t")
        yield number, [m[1].replace('""', '"') if (m := _QUOTED.fullmatch(f)) else f for f in fields]


def _split_with_quotes(file: Input, separator: str, quote: str | None) -> Iterator[GridRow]:
    reader = csv.reader(file.lines(), strict=True, **_dialect(separator, quote))
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            problem = f"the document is over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters"
        else:
            mark = (quote or "").replace("auto", '"')
            problem = (
                f"a quoted field is not closed where it should be. Inside quotes, write {mark} "
                f"as {mark * 2}. "
                "If the file has no quoting, set `quote: null`"
            )
        raise InputError(f"{file}, row {number}: {problem}.") from None
