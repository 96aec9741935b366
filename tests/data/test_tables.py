"""Tables as people save them give the clean file's corpus, or a message that names the cause."""

import csv

import pytest

from reprlab import InputError
from tests.data.tables import (
    EXPECTED,
    FORMATS,
    HEADER,
    ROWS,
    delimited,
    put,
    read,
    rows_of,
    words_of,
    write_table,
    write_workbook,
)

every_format = pytest.mark.parametrize("kind", FORMATS)
MESSES = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "empty rows": lambda text: "\n\n" + text.replace("\nb", "\n\n \nb") + "\n\n",
    "no last line end": lambda text: text.rstrip("\n"),
}


@every_format
@pytest.mark.parametrize("header", [HEADER, ("ID", " Text ", "Label\u00a0")])
def test_every_format_gives_the_same_rows(tmp_path, kind, header):
    assert rows_of(read(write_table(tmp_path / f"a.{kind}", header=header), label="label").train) == EXPECTED


@pytest.mark.parametrize("kind", ["csv", "tsv", "jsonl", "json"])
@pytest.mark.parametrize("mess", MESSES)
def test_marks_line_ends_and_empty_rows_change_nothing(tmp_path, kind, mess):
    path = write_table(tmp_path / f"a.{kind}")
    put(path, MESSES[mess](path.read_text(encoding="utf-8")))
    assert rows_of(read(path, label="label").train) == EXPECTED


@pytest.mark.parametrize("name", ["a.csv", "A.TSV", "a.txt"])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_separators_titles_and_repeated_headers_change_nothing(tmp_path, name, separator, quoting):
    grid = [["Tickets, May; all"], [], HEADER, ROWS[0], ["", "", ""], HEADER, *ROWS[1:]]
    path = put(tmp_path / name, delimited(grid, separator, quoting=quoting))
    assert rows_of(read(path, label="label").train) == EXPECTED


def test_a_quotation_mark_in_unquoted_tsv_swallows_nothing(tmp_path):
    path = put(tmp_path / "a.tsv", 'text\tlabel\n"open apple\tx\nclose" pear\ty\n')
    assert read(path).train.texts == ['"open apple', 'close" pear']


def test_one_column_keeps_commas_and_a_text_that_equals_the_header(tmp_path):
    assert read(put(tmp_path / "a.csv", "text\napple, pear\ntext\n")).train.texts == ["apple, pear", "text"]


@every_format
def test_values_that_look_missing_or_numeric_stay_strings(tmp_path, kind):
    values = ["NA", "null", "None", "007", "1.10", "NaN"]
    corpus = read(write_table(tmp_path / f"a.{kind}", [(v, v, v) for v in values]), label="label")
    assert rows_of(corpus.train) == [(v, v, [v]) for v in values]


@pytest.mark.parametrize("kind", ["jsonl", "parquet", "xlsx"])
def test_numeric_cells_read_as_they_show(tmp_path, kind):
    corpus = read(write_table(tmp_path / f"a.{kind}", [(0, "apple", 0), (7, "pear", None)]), label="label")
    assert rows_of(corpus.train) == [("0", "apple", ["0"]), ("7", "pear", [])]


@every_format
def test_markup_and_formulas_are_plain_text(tmp_path, kind):
    label = "'=1+1" if kind == "xlsx" else "=1+1"
    row = ("a", "<script>alert(1)</script>", label)
    assert rows_of(read(write_table(tmp_path / f"a.{kind}", [row]), label="label").train) == [
        (*row[:2], [label])
    ]


@every_format
def test_blank_and_all_stop_word_rows_are_reported_and_the_rest_stay_aligned(tmp_path, kind):
    texts = ["apple", " ", "the of and", "zebra", "drill"]
    rows = [(f"d{n}", text, f"c{n}") for n, text in enumerate(texts)]
    corpus = read(write_table(tmp_path / f"a.{kind}", rows), label="label")
    assert rows_of(corpus.train) == [(f"d{n}", texts[n], [f"c{n}"]) for n in (0, 2, 3, 4)]
    assert words_of(corpus) == [["apple"], [], ["zebra"], ["drill"]]
    (dropped,) = corpus.report["dropped"]["blank text"]["examples"]
    assert "id d1" in dropped
    assert corpus.report["splits"]["train"]["no_known_words"]["examples"] == ["d2"]
    assert corpus.schema.prepare(texts).lengths.tolist() == [1, 0, 0, 1, 1]


@every_format
def test_a_missing_column_is_named_with_the_nearest(tmp_path, kind):
    with pytest.raises(InputError, match=r"no column 'lable'. Did you mean 'label'"):
        read(write_table(tmp_path / f"a.{kind}"), label="lable")


@every_format
@pytest.mark.parametrize("content", [b"", b"PK\x03\x04\xff\x00junk"])
def test_an_empty_or_damaged_file_is_named(tmp_path, kind, content):
    with pytest.raises(InputError, match=rf"a\.{kind}"):
        read(put(tmp_path / f"a.{kind}", content))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text\ncafé\n"),
        ("a.tsv", "text\tx\ncafé\t1\n"),
        ("a.jsonl", '\n{"text": "café"}\n'),
        ("a.txt", "\ncafé\n"),
    ],
)
def test_other_encodings_need_the_setting(tmp_path, name, content, encoding):
    path = put(tmp_path / name, content.encode(encoding))
    with pytest.raises(InputError, match=rf"{name}, line {2 if encoding == 'cp1252' else 1}.*`encoding`"):
        read(path)
    assert read(path, encoding=encoding).train.texts == ["café"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,label\napple,x\npear, plum,y\n", "row 3 has 3 fields, but the header has 2"),
        ("a.csv", "text,label\napple,x\npear\n", "row 3 has 1 fields"),
        ("a.csv", 'text,label\n"apple,x\npear,y\n', "row 2: a quoted field is not closed"),
        ("a.csv", "text,label,text\na,b,c\n", "2 columns are called 'text'"),
        ("a.csv", "text,label\n", "no training rows"),
        ("a.csv", "text,label\napple,x\n".encode("utf-16-le"), "many are NUL"),
        ("a.jsonl", '{"text": "a", "label": "x"}\n{"text": \n', "line 2: expected one whole JSON"),
        ("a.json", '[\n{"text": "a"},\n{"text" "b"}]', "line 3: expected one whole JSON"),
        ("a.json", '["apple"]', "row 1: expected a JSON object"),
        ("a.jsonl", '{"text": ["a"], "label": "x"}\n', "row 1: expected text, but found a list"),
        ("a.dat", "text,label\na,b\n", "set `format`"),
    ],
)
def test_an_ambiguous_file_is_refused_with_its_place(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(put(tmp_path / name, content), label="label")


def test_json_rows_may_omit_a_label_and_hold_half_a_surrogate(tmp_path):
    path = put(tmp_path / "a.jsonl", '{"id": 1.10, "text": "pear \\ud83d"}\n{"text": "plum", "label": "x"}\n')
    assert rows_of(read(path, label="label").train) == [("1.10", "pear ?", []), ("2", "plum", ["x"])]


def test_the_sheet_with_the_columns_is_found_and_two_need_a_choice(tmp_path):
    sheets = {
        "Notes": [["About"]],
        "May": [["Tickets"], [], [None, *HEADER], *([None, *row] for row in ROWS)],
    }
    assert rows_of(read(write_workbook(tmp_path / "a.xlsx", sheets), label="label").train) == EXPECTED
    path = write_workbook(tmp_path / "b.xlsx", {**sheets, "June": [HEADER, ("z", "plum_x000D_\npie", "x")]})
    with pytest.raises(InputError, match=r"'May', 'June'.*`sheet`"):
        read(path)
    with pytest.raises(InputError, match="Did you mean 'June'"):
        read(path, sheet="Juni")
    assert read(path, sheet="June").train.texts == ["plum\npie"]


def test_a_nul_in_a_pasted_log_is_a_space(tmp_path):
    path = put(tmp_path / "a.csv", "text,label\napple,x\nlog\0ends,y\n")
    assert read(path).train.texts == ["apple", "log ends"]


@pytest.mark.parametrize(
    ("name", "content", "labels"),
    [
        (
            "a.jsonl",
            '{"text": "apple", "label": [{"taxonomy": [["support", "billing"]]}]}',
            ["support > billing"],
        ),
        ("a.csv", 'text,label\napple,"[{""taxonomy"": [[""a"", ""b""], [""c""]]}]"', ["a > b", "c"]),
        ("a.csv", "text,label,label,label\napple,urgent,,billing", ["billing", "urgent"]),
    ],
)
def test_paths_of_a_taxonomy_and_repeated_label_columns_are_read(tmp_path, name, content, labels):
    assert sorted(read(put(tmp_path / name, content), label="label").train.labels()[0]) == labels
