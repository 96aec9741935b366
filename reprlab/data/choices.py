"""Give the cells that a person fills in a workbook a list of the classes to choose from."""

import re
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import pandas as pd
from openpyxl.utils import get_column_letter, quote_sheetname

from reprlab.data.workbooks import add_sheets, rewrite

SHEET = "reprlab classes"
# What comes before a sheet's validations, since the format fixes the order of its parts.
_EARLIER = (
    "sheetData|sheetCalcPr|sheetProtection|protectedRanges|scenarios|autoFilter|sortState|dataConsolidate|"
    "customSheetViews|mergeCells|phoneticPr|conditionalFormatting"
)


def add_choices(path: Path, part: str, rows: range, choices: Mapping[str, Sequence[str]]) -> None:
    """Offer `choices` in a workbook that we have written. Any other text can still be typed.

    Args:
        path: The workbook.
        part: The name of the sheet's XML in it.
        rows: The numbers of the sheet's rows, beginning with its header.
        choices: The list for each of our columns, by its header. The lists lie on a hidden sheet.
    """
    if not choices or len(rows) < 2:
        return
    lists = pd.DataFrame(
        {f"list {n}": pd.Series(names, dtype=object) for n, names in enumerate(choices.values(), 1)}
    )
    (title,), rules = add_sheets(path, {SHEET: lists}, hidden=True), []
    with zipfile.ZipFile(path) as book:
        sheet = book.read(part).decode()
    for place, (header, names) in enumerate(choices.items(), 1):
        cell = rf'<(\w+:|)c r="([A-Z]+){rows[0]}"[^>]*><\1is><\1t[^>]*>{re.escape(escape(header))}</'
        if found := re.search(cell, sheet):
            (p, column), source = found.groups(), get_column_letter(place)
            formula = escape(f"{quote_sheetname(title)}!${source}$2:${source}${len(names) + 1}")
            rules.append(
                f'<{p}dataValidation type="list" allowBlank="1" sqref="{column}{rows[1]}:{column}{rows[-1]}">'
                f"<{p}formula1>{formula}</{p}formula1></{p}dataValidation>"
            )
    if rules:
        rewrite(path, path, {part: _with_rules(sheet, rules, p)})


def _with_rules(sheet: str, rules: list[str], p: str) -> str:
    """Return a `sheet` with more validations. `p` is the prefix of its tags."""
    if existing := re.search(
        rf"<{p}dataValidations\b([^>]*?)(?:/>|>(.*?)</{p}dataValidations>)", sheet, re.DOTALL
    ):
        start, end = existing.span()
        attributes, inside = re.sub(r' count="\d+"', "", existing[1]), existing[2] or ""
    else:
        data: Any = re.search(rf"</{p}sheetData>", sheet)
        ends = re.compile(rf"</{p}(?:{_EARLIER})>|<{p}(?:{_EARLIER})\b[^>]*/>").finditer(sheet, data.start())
        start = end = max(found.end() for found in ends)
        attributes = inside = ""
    block = f"<{p}dataValidations{attributes}>{inside}{''.join(rules)}</{p}dataValidations>"
    return sheet[:start] + block + sheet[end:]
