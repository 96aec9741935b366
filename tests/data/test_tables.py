"""Tables as people save them give the clean file's corpus, or a message that names the cause."""

import csv

import openpyxl
import pandas as pd
import pytest

import reprlab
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
    tree,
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
WHOLE = {"validation_size": 0, "test_size": 0}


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


def test_error_cells_are_no_labels_merged_ones_repeat_and_an_uncomputed_formula_is_named(tmp_path):
    book = openpyxl.Workbook()
    for row in (("text", "queue"), ("apple", "fruit"), ("pear",), ("plum",), ("zebra", "#N/A")):
        book.active.append(row)
    book.active.merge_cells("B2:B4")
    book.save(path := tmp_path / "a.xlsx")
    keys = {"label": "queue", "test_size": 0, "validation_size": 0}
    assert reprlab.read_corpus(path, **keys).train.labels() == [["fruit"]] * 3 + [[]]
    book.active["B5"] = "=B2"
    book.save(path)
    with pytest.raises(reprlab.InputError, match="row 5: queue is a formula with no stored value"):
        reprlab.read_corpus(path, **keys)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"text": "apple", "label": {"choices": ["refund"]}}'),
        ("a.csv", 'text,label\napple,"{""choices"": [""refund""]}"'),
        (
            "a.csv",
            "text,label\nWhat is wrong?,Which queue?\n"
            '"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\napple,refund',
        ),
        ("a.txt", "__label__refund apple"),
    ],
)
def test_exports_of_other_tools_are_read_as_meant(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    train = reprlab.read_corpus(tmp_path / name, label="label").train
    assert (train.texts, train.labels()) == (["apple"], [["refund"]])


def rows(source, **keys):
    train = reprlab.read_corpus(source, **WHOLE, **keys).train
    return list(zip(train.texts, train.labels(), strict=True))


@pytest.mark.parametrize("top", ["", "Exported on Monday\n"])
def test_a_tsvs_stray_quotes_swallow_no_rows(tmp_path, top):
    body = 'id\ttext\tlabel\na\t"apple mango\tx\nb\tpear\tx\nc\ta pipe of 12"\ty\n'
    path = put(tmp_path / "a.tsv", top + body)
    with pytest.raises(InputError, match=r"line .: .* `quote: null`"):
        rows(path, label="label")
    assert rows(path, label="label", quote=None) == [
        ('"apple mango', ["x"]),
        ("pear", ["x"]),
        ('a pipe of 12"', ["y"]),
    ]
    assert len(rows(path, label="label", quote='"')) == 1
    assert len(rows(put(path, top + body.replace('12"', "12")), label="label")) == 3


def test_a_tsv_from_pandas_keeps_a_field_with_a_break_and_a_tab_whole(tmp_path):
    pd.DataFrame({"label": ["x", "y"], "text": ["pear", "apple\nmango\tlemon"]}).to_csv(
        tmp_path / "a.tsv", sep="\t", index=False
    )
    assert rows(tmp_path / "a.tsv", label="label") == [("pear", ["x"]), ("apple\nmango\tlemon", ["y"])]
    with pytest.raises(InputError, match="quote"):  # its second line begins as rows do
        rows(put(tmp_path / "b.tsv", 'label\ttext\nx\t"apple\nx\ta pipe of 12"\n'), label="label")


def test_a_table_without_a_header(tmp_path):
    path = put(tmp_path / "a.txt", "some words, here\t3\nother words\t4\n")
    with pytest.raises(InputError, match="looks like a table"):
        rows(path)
    assert rows(path, header=False, label=2) == [("some words, here", ["3"]), ("other words", ["4"])]
    assert rows(path, format="lines")[0][0].endswith("3")
    german = put(tmp_path / "b.csv", "Sport;'Ein Satz; mit Semikolon'\nWeb;Noch einer, kurz\n")
    assert rows(german, header=False, quote="'", text=2, label=1) == [
        ("Ein Satz; mit Semikolon", ["Sport"]),
        ("Noch einer, kurz", ["Web"]),
    ]
    pd.DataFrame([["a b", "x"], ["c", "y"]]).to_excel(tmp_path / "c.xlsx", header=False, index=False)
    assert rows(tmp_path / "c.xlsx", header=False, label=2) == [("a b", ["x"]), ("c", ["y"])]


def test_the_late_header_and_the_octis_folder_are_named(tmp_path):
    with pytest.raises(InputError, match="row 61, past the limit of 50"):
        rows(put(tmp_path / "a.csv", "note\n" * 60 + "text;label\napple;x\n"), label="label")
    with pytest.raises(InputError, match="format: octis"):
        rows(tree(tmp_path / "o", {"corpus.tsv": "apple\ttrain\tx\n", "vocabulary.txt": "apple\n"}))
