"""`predict` reads new text as training read it, and gives the file back as it was sent."""

import csv
import json
import subprocess
import sys
import zipfile
from datetime import date
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import reprlab
from reprlab.data.new_rows import NewRows
from reprlab.serving import Served
from tests.models import outside
from tests.models.support import fit_small
from tests.samples import themed_rows

OURS = ["label", "confidence", "runner_up", "reason", "guess", "accept", "reprlab"]
CELLS = [
    "007",
    "NA",
    "a, b",
    'say "hi"',
    "two\nlines",
    " padded ",
    "é机器😀",
    "=1+1",
    "-5 euros",
    "'=x",
    "1,5",
    "",
    "a;b",
]


def tickets(count=240, seed=0):
    return pd.DataFrame(themed_rows(count, seed), columns=["id", "text", "queue"])


def router_of(table, parent="tfidf", **keys):
    corpus = reprlab.read_corpus(table, **{"label": "queue"} | keys)
    return reprlab.fit("probe", corpus, init_from=reprlab.fit(parent, corpus))


@pytest.fixture(scope="module")
def router(tmp_path_factory):
    router_of(tickets()).save(folder := tmp_path_factory.mktemp("router") / "model")
    return folder


def test_every_command_and_the_served_model_read_the_columns_that_training_read(cli):
    table = tickets().rename(columns={"text": "subject"}).assign(body="see above")
    table.to_csv("all.csv", index=False)
    cli(
        "init",
        "w",
        "--corpus",
        "all.csv",
        "--text",
        "subject",
        "--text",
        "body",
        "--encoder",
        "none",
        "--no-git",
    )
    assert "subject" in Path("w/params.yaml").read_text()
    (model := router_of(table, text=["subject", "body"])).save("m")
    table[:30].to_csv("new.csv", index=False)
    expected = list(table["queue"][:30])
    assert [
        row["runner_up"] if row["reason"] else row["label"]
        for row in json.loads(cli("predict", "m", "new.csv", "--json"))
    ] == expected
    assert list(Served(model).predict(table[["body", "subject"]][:3])["label"]) == expected[:3]
    assert json.loads(cli("search", "m", "zebra", "new.csv", "--json"))[0]["queue"] == "animals"
    vectors = [json.loads(line)["vector"] for line in cli("encode", "m", "new.csv").splitlines()]
    np.testing.assert_allclose(vectors, model.encode(table[:30]), atol=1e-6)
    table[["id", "body"]].to_csv("bare.csv", index=False)
    for command in (["predict", "m"], ["search", "m", "zebra"], ["encode", "m"], ["suggest", "m"]):
        assert "no column 'subject'" in cli(*command, "bare.csv", code=2)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".parquet", ".xlsx"])
def test_predict_returns_every_cell_of_a_generated_table(cli, router, suffix, seed):
    rng, source, result = np.random.default_rng(seed), Path("new" + suffix), Path("out" + suffix)
    kinds = [CELLS, [1, -7, None, 2**53 + 1], [0.1, 1 / 3, None], [True, False, None]]
    columns = {
        f"c{n}": [own[i] for i in rng.integers(len(own), size=9)]
        for n, own in enumerate(rng.permutation(np.array(kinds, object)))
    }
    columns |= {"text": list(rng.choice([*CELLS, "apple pear"], 9).tolist()), "key": list(map(str, range(9)))}
    rows = [list(columns), *map(list, zip(*columns.values(), strict=True))]
    if suffix == ".xlsx":
        with xlsxwriter.Workbook(source, {"strings_to_formulas": False}) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    elif suffix == ".parquet":
        pq.write_table(pa.table(columns | {"day": [date(2024, 1, 31)] * 9}), source)
    elif suffix == ".jsonl":
        source.write_text(
            "".join(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows[1:])
        )
    else:
        with source.open("w", newline="", encoding="utf-8") as file:
            csv.writer(
                file, delimiter="\t" if suffix == ".tsv" else ",;"[seed % 2], quoting=seed // 2
            ).writerows(rows)
    cli("predict", router, source, "-o", result)
    before, after = (NewRows.read(file).table for file in (source, result))
    assert list(after)[-len(OURS) :] == OURS and len(after) == 9
    assert repr(after[list(before)].to_numpy().tolist()) == repr(before.to_numpy().tolist())
    if suffix == ".parquet":
        assert pq.read_table(result).drop_columns(OURS).equals(pq.read_table(source))


def test_a_workbook_keeps_its_sheets_formats_links_formulas_charts_and_notes(cli, router):
    with xlsxwriter.Workbook("new.xlsx") as book:
        sheet, other = book.add_worksheet("Tickets"), book.add_worksheet("Totals")
        sheet.write_row(1, 0, ["number", "text", "twice", "link"])
        sheet.write(2, 0, 42, book.add_format({"num_format": "000000"}))
        sheet.write(2, 1, "apple pear plum")
        sheet.write_formula(2, 2, "=A3*2", None, 84)
        sheet.write_url(2, 3, "https://example.invalid/42")
        sheet.write(2, 5, "a note")
        (chart := book.add_chart({"type": "bar"})).add_series({"values": "=Tickets!$A$3:$A$3"})
        other.insert_chart(0, 0, chart)
    cli("predict", router, "new.xlsx", "-o", "out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx")["Tickets"]
    assert (sheet["A3"].number_format, sheet["C3"].value, sheet["F3"].value) == ("000000", "=A3*2", "a note")
    assert sheet["D3"].hyperlink and (sheet["G2"].value, sheet["G3"].value) == ("label", "fruit")
    assert openpyxl.load_workbook("out.xlsx", data_only=True)["Tickets"]["C3"].value == 84
    with zipfile.ZipFile("new.xlsx") as before, zipfile.ZipFile("out.xlsx") as after:
        changed = {name for name in before.namelist() if before.read(name) != after.read(name)}
    # The other three list the sheets, among which is now that of the classes.
    lists = {"[Content_Types].xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels"}
    assert changed == {"xl/worksheets/sheet1.xml", *lists}


def test_a_csv_keeps_its_separator_mark_commas_and_repeated_headers(cli, router):
    Path("new.csv").write_bytes("\ufefftext;Labels;Labels;sum\r\napple pear plum;a;b;1,5\r\n".encode())
    cli("predict", router, "new.csv", "-o", "out.csv")
    header, row, _ = Path("out.csv").read_bytes().decode().split("\r\n")
    assert header == "\ufefftext;Labels;Labels;sum;" + ";".join(OURS)
    assert row.startswith("apple pear plum;a;b;1,5;fruit;") and "." not in row.partition("{")[0]
    cli("predict", router, "new.csv", "-o", "out.xlsx")
    assert next(openpyxl.load_workbook("out.xlsx").active.values)[:3] == ("text", "Labels", "Labels")
    Path("old.csv").write_bytes("text,who\napple,José\n".encode("cp1252"))
    cli("predict", router, "old.csv", "--encoding", "cp1252", "-o", "again.csv")
    assert "José".encode("cp1252") in Path("again.csv").read_bytes()


def test_types_survive_a_change_of_format_and_half_a_character_is_written(cli, router):
    Path("new.jsonl").write_text(
        '{"id": 9007199254740993, "ok": true, "x": 0.12345678901234, "n": null, "text": "apple \\ud83d"}\n'
    )
    for name in ("out.xlsx", "out.parquet", "out.csv", "out.jsonl"):
        cli("predict", router, "new.jsonl", "-o", name)
    assert openpyxl.load_workbook("out.xlsx").active["A2"].value == "9007199254740993"
    for row in (
        pq.read_table("out.parquet").to_pylist()[0],
        *json.loads(cli("predict", router, "new.jsonl", "--json")),
    ):
        assert [row[key] for key in ("id", "ok", "x", "n")] == [
            9007199254740993,
            True,
            0.12345678901234,
            None,
        ]


def test_a_formula_is_inert_in_our_csv_and_reads_back_as_it_was(cli, router):
    texts = ["=1+1", "-5 euros", "'=x", "-5"]
    Path("new.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    cli("predict", router, "new.jsonl", "-o", "out.csv")
    assert "'=1+1" in Path("out.csv").read_text() and NewRows.read("out.csv").texts == texts


def test_a_router_on_the_default_views_predicts_without_torch_or_scikit_learn(corpus, tmp_path):
    views = [
        {"model": "sentence_encoder", "encoder": outside.encoder_folder()},
        "ngrams",
        {"model": "docnade", "epochs": 1},
    ]
    fused = reprlab.fit("fusion", corpus, views=views, weights=[1, 1, 1])
    reprlab.fit("probe", corpus, init_from=fit_small("adapted", corpus, init_from=fused)).save(
        tmp_path / "router"
    )
    script = (
        "import sys; sys.modules.update(torch=None, sklearn=None); from pipeline.main import main; main()"
    )
    command = [sys.executable, "-c", script, "predict", tmp_path / "router", "-"]
    assert "fruit" in subprocess.check_output(command, input="apple pear plum", text=True)
