"""Labels, ids, splits and the data report."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import reprlab
from reprlab import InputError
from reprlab.data import report
from reprlab.data.build import corpus_from_texts
from tests.data.tables import FORMATS, put, read, tree, write_table
from tests.samples import themed_rows, write_csv

every_format = pytest.mark.parametrize("kind", FORMATS)
WHOLE = {"validation_size": 0, "test_size": 0}
_, TEXTS, LABELS = map(list, zip(*themed_rows(60), strict=True))


@every_format
def test_lists_of_labels(tmp_path, kind):
    is_native = kind in ("jsonl", "json", "parquet")
    labels = [["a", "b"], ["b"], []] if is_native else ["[a, b]", "[b]", "[]"]
    path = write_table(tmp_path / f"a.{kind}", [("apple", label) for label in labels], ("text", "tags"))
    corpus = read(path, label="tags")
    assert corpus.train.labels() == [["a", "b"], ["b"], []]
    described = corpus.report["labels"]["tags"]
    assert described["several_per_row"] and described["unlabelled"]["train"] == 1


@pytest.mark.parametrize(
    ("cell", "separator", "labels"),
    [
        ("a, b", None, ["a, b"]),
        ("a | b|a|", "|", ["a", "b"]),
        ("[a; b]", ";", ["a", "b"]),
        ("['a, b', \"c's\"]", None, ["a, b", "c's"]),
        ("[men's, women's]", None, ["men's", "women's"]),
        ("['a' 'b c']", None, ["a", "b c"]),
        ('["caf\\u00e9","b"]', None, ["café", "b"]),
        (" cafe\u0301  bar ", None, ["café bar"]),
        ("[a] and [b]", None, ["[a] and [b]"]),
    ],
)
def test_labels_as_they_are_written(tmp_path, cell, separator, labels):
    path = write_table(tmp_path / "a.csv", [("1", "apple", cell)])
    assert read(path, label="label", label_separator=separator).train.labels() == [labels]


def test_no_labels_several_columns_and_named_ids(tmp_path):
    path = put(tmp_path / "a.csv", "key,id,text,topic,mood\nk,i,apple,x,y\n")
    assert read(path).train.labels() == [[]] and read(path).report["labels"] == {}
    train = read(path, label=["topic", "mood"]).train
    assert (train.labels(), train.labels("mood")) == ([["x"]], [["y"]])
    assert [read(path, id=name).train.ids for name in ("auto", "key", None)] == [["i"], ["k"], ["1"]]


@every_format
def test_split_names_map_and_a_typo_is_refused_with_its_row(tmp_path, kind):
    rows, path = [("apple", "training"), ("pear", " dev"), ("plum", "Test")], tmp_path / f"a.{kind}"
    corpus = read(write_table(path, rows, ("text", "split")))
    assert [split.texts for split in corpus.splits.values()] == [["apple"], ["pear"], ["plum"]]
    write_table(path, [*rows, ("lemon", "tset")], ("text", "split"))
    row = 5 if kind in ("csv", "tsv", "xlsx") else 4
    with pytest.raises(InputError, match=f"row {row}: 'tset' is not a split. Did you mean 'test'"):
        read(path)
    assert len(read(path, split=None).train) == 4


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text,split\napple,train\npear,\n"),
        ("a.jsonl", '{"text":"a","split":"train"}\n\n{"text":"b"}'),
    ],
)
def test_a_row_without_a_split_does_not_slip_into_training(tmp_path, name, content):
    with pytest.raises(InputError, match=r"row 3.*split"):
        read(put(tmp_path / name, content))


def test_only_missing_splits_are_drawn(tmp_path):
    rows = themed_rows(110)
    files = {
        "Training": write_csv(tmp_path / "a.csv", rows[:100]),
        "test": write_csv(tmp_path / "b.csv", rows[100:]),
    }
    corpus = reprlab.read_corpus(files, validation_size=7)
    assert corpus.test.ids == [row[0] for row in rows[100:]]
    assert (len(corpus.train), len(corpus.validation)) == (93, 7)
    with pytest.raises(InputError, match="validation_size: 100 leaves none"):
        reprlab.read_corpus(files, validation_size=100)


def test_the_hash_seed_changes_no_saved_byte(tmp_path):
    write_csv(tmp_path / "a.csv")
    script = "import reprlab, sys; reprlab.read_corpus(sys.argv[1], label='label').save(sys.argv[2])"
    saved = []
    for seed in "12":
        command = [sys.executable, "-c", script, tmp_path / "a.csv", tmp_path / seed]
        subprocess.run(command, env={**os.environ, "PYTHONHASHSEED": seed}, check=True)
        saved.append({file.name: file.read_bytes() for file in (tmp_path / seed).iterdir()})
    assert saved[0] and saved[0] == saved[1]


def test_the_report(tmp_path):
    lines = ["a,apple pear plum,x,train", "a,apple,X,train", "c,,x,train"]
    lines += ["d,plum the apple pear,x,test", "e,kiwi,new,test"]
    described = read(
        put(tmp_path / "a.csv", "\n".join(["id,text,label,split", *lines])), label="label"
    ).report
    train, test, labels = (
        described["splits"]["train"],
        described["splits"]["test"],
        described["labels"]["label"],
    )
    assert (train["rows"], train["tokens"], train["length"]) == (2, 4, {"min": 1, "median": 2, "max": 3})
    assert (train["unknown_word_rate"], test["unknown_word_rate"]) == (0, 0.25)
    assert (test["same_words_in_train"]["examples"], train["repeated_ids"]["examples"]) == (["d"], ["a", "a"])
    assert labels["class_sizes"]["x"] == {"train": 1, "validation": 0, "test": 1}
    assert (labels["not_in_train"], labels["single_member"]) == (["new"], ["X", "new"])
    assert labels["differ_only_in_case"] == [["x", "X"]]
    text = report.render(described)
    for part in ("blank text: a.csv, row 4", "25.0%", "known words of one; ids d", "not in train: new"):
        assert part in text


def labels_of(labels, **keys):
    table = [{"text": f"text {row}", "label": label} for row, label in enumerate(labels)]
    corpus = reprlab.read_corpus(table, label="label", test_size=0, validation_size=0, **keys)
    return [", ".join(row) for row in corpus.train.labels()], report.render(corpus.report)


def test_spellings_of_a_label_are_one_class_under_the_commonest():
    found, printed = labels_of(
        ["BILLING", "Billing", "Billing ", "[billing, BILLING]", "Billing", "IT", "it", "IT"]
    )
    assert found == ["Billing"] * 5 + ["IT"] * 3 and "Billing = BILLING = billing" in printed
    assert labels_of(["Straße", "STRASSE", "Straße"])[0] == ["Straße"] * 3


def test_codes_keep_their_case_aloud_and_label_map_has_the_last_word():
    found, printed = labels_of(["a", "A", "b2", "B2"])
    assert found == ["a", "A", "b2", "B2"] and "seems to be meant, so they stay apart: A and a" in printed
    assert labels_of(["a", "A"], label_map={"A": "a"})[0] == ["a", "a"]
    assert labels_of(["mW", "MW"], label_map={"mW": "mW", "MW": "MW"})[0] == ["mW", "MW"]
    assert labels_of(["Spam", "SPAM", "ham"], label_map={"spam": None})[0] == ["", "", "ham"]


def rows(source, **keys):
    train = reprlab.read_corpus(source, **WHOLE, **keys).train
    return list(zip(train.texts, train.labels(), strict=True))


@pytest.mark.parametrize(
    "spell", [str, lambda flags: str(np.array(flags, float)), lambda flags: str(list(map(bool, flags)))]
)
def test_lists_of_zeros_and_ones_are_classes_by_position(tmp_path, spell):
    flags, expected = [[1, 0, 0], [0, 1, 1], [0, 0, 0]], [["0"], ["1", "2"], ["none of these"]]
    pd.DataFrame({"text": ["one", "two", "three"], "label": map(spell, flags)}).to_csv(tmp_path / "a.csv")
    assert [labels for _, labels in rows(tmp_path / "a.csv", label="label")] == expected
    assert corpus_from_texts(["one", "two", "three"], np.array(flags), **WHOLE).train.labels() == expected
    assert corpus_from_texts(["one", "two"], [[0], [0, 1]], **WHOLE).train.labels() == [["0"], ["0", "1"]]


def test_one_class_under_two_spellings(tmp_path):
    files = {
        "train.csv": "text,n,ok,v\napple,1.0,True,1.0\npear,2.0,False,1.1\n",
        "test.csv": "text,n,ok,v\nplum,1,TRUE,1.0\n",
    }
    corpus = reprlab.read_corpus(tree(tmp_path, files), label=["n", "ok", "v"], validation_size=0)
    for column in ("n", "ok", "v"):
        assert corpus.train.labels(column)[0] == corpus.test.labels(column)[0]
    assert corpus.test.labels("v") == [["1.0"]]


def test_repeated_rows_and_rows_that_only_share_their_known_words_are_told_apart(tmp_path):
    files = {
        "train.csv": "text,label\napple pear,x\nplum,y\n",
        "test.csv": "text,label\nApple  pear,x\nplum qqq,x\nzzz,x\n",
    }
    found = reprlab.read_corpus(tree(tmp_path, files), label="label", validation_size=0, min_count=1).report
    test, printed = found["splits"]["test"], report.render(found)
    assert (test["also_in_train"]["examples"], test["same_words_in_train"]["examples"]) == (
        ["test-1"],
        ["test-2"],
    )
    assert "x 1, y 1" in printed and "3 labelled test rows for 2 classes are too few" in printed


def test_a_column_of_ids_is_not_scored_or_learned(caplog):
    texts = [text for _, text, _ in themed_rows(200)]
    corpus = corpus_from_texts(texts, list(range(200)))
    assert (
        "accuracy" not in reprlab.evaluate(reprlab.fit("tfidf", corpus), corpus)["test"]
        and "ids" in caplog.text
    )
    with pytest.raises(InputError, match="as with ids"):
        reprlab.fit("classifier", corpus)
