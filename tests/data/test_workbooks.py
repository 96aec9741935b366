"""Our columns join a user's workbook where she sees them, and where sorting moves them with her rows."""

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from openpyxl.worksheet.datavalidation import DataValidation

from reprlab.data.new_rows import NewRows
from tests.data.tables import write_table

ROWS = [["1", "apple pear"], ["2", "zebra otter"], ["3", "hammer drill"]]
ADDED = pd.DataFrame({"label": ["fruit", "animals", "tools"], "confidence": [0.9, 0.8, 0.7]})


def extended(tmp_path, dress):
    """Return the sheet of a workbook that `dress` has formatted, after our columns were added."""
    with xlsxwriter.Workbook(tmp_path / "new.xlsx") as book:
        sheet = book.add_worksheet()
        dress(book, sheet)
        for number, row in enumerate([["id", "text"], *ROWS]):
            sheet.write_row(number, 0, row)
    NewRows.read(tmp_path / "new.xlsx").write(ADDED, "predicted_", tmp_path / "out.xlsx", {})
    return openpyxl.load_workbook(tmp_path / "out.xlsx").active


def as_table(book, sheet):
    sheet.add_table("A1:B4", {"columns": [{"header": "id"}, {"header": "text"}]})


def test_our_columns_are_inside_her_table(tmp_path):
    sheet = extended(tmp_path, as_table)
    (table,) = sheet.tables.values()
    assert (table.ref, table.autoFilter.ref) == ("A1:D4", "A1:D4")
    assert table.column_names == [cell.value for cell in sheet[1]] == ["id", "text", *ADDED]


def test_our_columns_are_inside_her_filter(tmp_path):
    assert extended(tmp_path, lambda book, sheet: sheet.autofilter("A1:B4")).auto_filter.ref == "A1:D4"


def test_a_table_with_a_note_beside_it_is_written_anew_and_stays_in_one_piece(tmp_path):
    sheet = extended(tmp_path, lambda book, sheet: (as_table(book, sheet), sheet.write("C3", "a note")))
    rows = {row[0]: row for row in sheet.iter_rows(min_row=2, values_only=True)}
    assert not sheet.tables and "animals" in rows["2"]


def test_our_columns_are_next_to_hers_and_visible(tmp_path):
    def dress(book, sheet):
        for column in range(2, 26):
            sheet.write_blank(0, column, None, book.add_format({"bold": True}))
        sheet.set_column("C:XFD", None, None, {"hidden": True})

    sheet = extended(tmp_path, dress)
    hidden = [(span.min, span.max) for span in sheet.column_dimensions.values() if span.hidden]
    assert [sheet[name].value for name in ("C1", "C3", "D3")] == ["label", "animals", 0.8]
    assert hidden == [(5, 16_384)]


def test_an_amount_in_her_csv_comes_back_as_it_was(tmp_path):
    amounts = ["-1,234.50", "+1.234,50 €", "-12%", "-"]
    lines = ["text,amount", *(f'apple,"{amount}"' for amount in amounts), "apple,-1+cmd|x"]
    (tmp_path / "new.csv").write_text("\n".join(lines), encoding="utf-8")
    NewRows.read(tmp_path / "new.csv").write(pd.DataFrame({"label": ["a"] * 5}), "", tmp_path / "out.csv", {})
    assert pd.read_csv(tmp_path / "out.csv")["amount"].tolist() == [*amounts, "'-1+cmd|x"]


@pytest.mark.parametrize("suffix", [".xlsx", ".csv"])
def test_the_labels_cell_offers_the_classes_and_the_users_own_lists_stay(tmp_path, suffix):
    source, classes = write_table(tmp_path / f"in{suffix}"), ["=1+1", "a, b & <c>", "007"]
    if suffix == ".xlsx":
        book = openpyxl.load_workbook(source)
        book.active.add_data_validation(DataValidation("list", '"a,b"', sqref="A2:A4"))
        book.save(source)
    added = pd.DataFrame({"label": ["007"] * 3})
    NewRows.read(source).write(added, "predicted", tmp_path / "out.xlsx", {}, {"label": classes})
    rows, lists = openpyxl.load_workbook(tmp_path / "out.xlsx")
    *others, ours = rows.data_validations.dataValidation
    assert (str(ours.sqref), ours.formula1, ours.showErrorMessage) == (
        "D2:D4",
        "'reprlab classes'!$A$2:$A$4",
        False,
    )
    assert len(others) == (suffix == ".xlsx") and lists.sheet_state == "hidden"
    assert [(cell.value, cell.data_type) for cell in lists["A"][1:]] == [(name, "s") for name in classes]
