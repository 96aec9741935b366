import csv
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import reprlab
from tests.samples import themed_rows
from tests.topics.test_readout import clustered, uneven

ROWS = [
    ("007", "apple pear plum", "=1+1", "1999", "mine"),
    ("8", "zebra otter camel", "b", "2003", ""),
    ("9", "", "b", "", "-3.5"),
]


@pytest.fixture
def model(cli):
    clustered(uneven(), count=3).save("themes")
    with Path("new.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "text", "class", "year", "topic"), *ROWS])
    return "themes"


def test_the_table_is_printed_and_written(cli, model):
    heading, first, *_ = cli("topics", model).splitlines()
    assert (
        heading.split() == ["topic", "name", "size", "share", "words"] and "apple" in first and "%" in first
    )
    assert len(cli("topics", model, "--topics", 6).splitlines()) == 7
    assert [len(words) for words in json.loads(cli("topics", model, "-n", 2, "--json"))] == [2] * 3
    cli("topics", model, "-o", "topics.csv")
    assert pd.read_csv("topics.csv")["size"].is_monotonic_decreasing


def test_a_file_gets_its_own_columns_back_with_a_topic_and_text_stays_text(cli, model):
    for suffix in ("csv", "xlsx", "parquet"):
        cli("topics", model, "new.csv", "--label", "Class", "--time", "year", "-o", f"out.{suffix}")
    printed = cli("topics", model, "new.csv", "--by", "class", "--time", "year")
    assert "1999" in printed and "100%" in printed
    table = pd.read_parquet("out.parquet")
    assert list(table) == [
        "id",
        "text",
        "class",
        "year",
        "topic",
        "topic_topic",
        "name",
        "strength",
        "themes",
    ]
    assert table.iloc[:, :5].to_numpy().tolist() == list(map(list, ROWS)) and list(table["topic_topic"]) == [
        0,
        1,
        -1,
    ]
    assert list(csv.reader(Path("out.csv").read_text().splitlines()))[1][:3] == [
        "007",
        "apple pear plum",
        "'=1+1",
    ]
    book = openpyxl.load_workbook("out.xlsx")
    assert book.sheetnames == ["rows", "topics", "by Class", "over time", "findings"]
    assert (book["rows"]["C2"].value, book["rows"]["C2"].data_type) == ("=1+1", "s")
    assert list(pd.read_csv("out.over_time.csv").query("rows > 0")["period"]) == [1999, 2003]
    assert "is the input" in cli("topics", model, "new.csv", "-o", "new.csv", code=2)


def tickets(count=240, seed=0):
    return pd.DataFrame(themed_rows(count, seed), columns=["id", "text", "queue"])


def test_topics_by_month_keep_the_last_day_and_an_edited_table_gives_labels(cli):
    table = tickets(300).assign(opened=["2024-01-31 23:00", "2024-02-01", "2024-03-15"] * 100)
    table.to_excel("all.xlsx", index=False)
    corpus = reprlab.read_corpus(table)
    (
        model := reprlab.fit(
            "clustered_topics", corpus, init_from=reprlab.fit("lsa", corpus, hidden=3), count=3
        )
    ).save("m")
    cli("topics", "m", "all.xlsx", "--time", "opened", "-o", "themes.xlsx")
    periods = pd.read_excel("themes.xlsx", sheet_name="over time").groupby("period")["of"].max()
    assert periods.to_dict() == {"2024-01": 100, "2024-02": 100, "2024-03": 100}
    cli("topics", "m", "-o", "topics.xlsx")
    fruit, animals, tools = model.assign(["apple pear plum", "zebra tiger otter", "drill spade brush"])[
        "topic"
    ]
    edited = pd.read_excel("topics.xlsx").drop(tools)
    edited.loc[[fruit, animals], "name"] = "Living", "living "
    edited.to_excel("edited.xlsx", index=False)
    cli("topics", "m", "all.xlsx", "--labels", "edited.xlsx", "-o", "labelled.csv")
    found = pd.read_csv("labelled.csv", keep_default_na=False)
    assert np.mean(found["label"] == np.where(found["queue"] == "tools", "", "Living")) > 0.9
    assert "--topics" in cli("topics", "m", "all.xlsx", "--labels", "edited.xlsx", "--topics", 5, code=2)
