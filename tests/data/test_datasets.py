"""Public data sets are converted from their originals, here from made-up files in the same forms."""

import gzip
import json
import zipfile
from dataclasses import replace

import pandas as pd
import pytest

import reprlab
from reprlab import InputError
from reprlab.data import datasets
from reprlab.data.download import fetch
from reprlab.data.sources import File

LONG = " ".join(["word"] * 30)


@pytest.fixture
def made(tmp_path, monkeypatch):
    """Gives a function that fetches a data set whose originals are the given local files."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REPRLAB_CACHE", str(tmp_path / "cache"))

    def made(name, originals, member=None):
        files = {}
        for number, (key, content) in enumerate(originals.items()):
            path = tmp_path / f"{name}{number}"
            if isinstance(content, dict):
                with zipfile.ZipFile(path, "w") as archive:
                    for inner, text in content.items():
                        archive.writestr(inner, text.encode("latin-1"))
            else:
                path.write_text(content, encoding="utf-8")
            files[key] = File(path=str(path))
        if files:
            monkeypatch.setitem(datasets.DATASETS, name, replace(datasets.DATASETS[name], originals=files))
        return fetch(File(dataset=name, member=member), tmp_path)

    return made


def judged(folder):
    corpus = reprlab.read_corpus(folder, format="beir", validation_size=0)
    return sorted(zip(corpus.test.extra("query"), corpus.test.ids, corpus.test.texts, strict=True))


def test_cranfields_judgements_number_the_queries_by_their_order(made):
    documents = "".join(
        f"<doc>\n<docno>{number}</docno>\n<title>a title</title>\n<text>{text}</text>\n</doc>\n"
        for number, text in enumerate(["lift of\n  a wing .", "", "heat flow .", "shock waves ."], 1)
    )
    queries = "<top><num> 1</num><title>\nwhat  lifts .\n</title></top>"
    queries += "<top><num> 4</num><title>heat .</title></top>"
    folder = made(
        "cranfield",
        {"documents": documents, "queries": queries, "judgements": "1 0 1 1\n1 0 2 1\n1 0 4 0\n2 0 3  3\n"},
    )
    assert judged(folder) == [("heat .", "3", "heat flow ."), ("what lifts .", "1", "lift of a wing .")]


def test_a_squad_question_is_answered_by_its_paragraph(made):
    paragraphs = [
        {"context": "Die Brücke ist alt.", "qas": [{"id": "q1", "question": "Wie alt?"}]},
        {"context": "Der Fluss ist breit.", "qas": [{"id": "q2", "question": "Wie breit?"}]},
    ]
    folder = made("xquad_de", {"json": json.dumps({"data": [{"paragraphs": paragraphs}]})})
    assert judged(folder) == [
        ("Wie alt?", "a0p0", "Die Brücke ist alt."),
        ("Wie breit?", "a0p1", "Der Fluss ist breit."),
    ]


def test_rows_outside_the_few_labelled_ones_stay_as_text(made):
    parts = {
        "train": ("lost, my card\nnew card\nmy pin\n", "card\ncard\npin\n"),
        "train_5": ("my pin\n", "pin\n"),
        "valid": ("a pin\n", "pin\n"),
        "test": ("old card\n", "card\n"),
    }
    names = ("seq.in", "label")
    made(
        "banking77",
        {f"{part}/{n}": text for part, pair in parts.items() for n, text in zip(names, pair, strict=True)},
    )

    def rows(member):
        return (
            pd.read_csv(made("banking77_few_labels", {}, member), keep_default_na=False).to_numpy().tolist()
        )

    assert rows("train_5.csv") == [["my pin", "pin"], ["lost, my card", ""], ["new card", ""]]
    assert [label for _, label in rows("train_0.csv")] == [""] * 3
    assert [label for _, label in rows("train_all.csv")] == ["card", "card", "pin", "pin"]
    assert made("banking77_few_labels", {}, "classes.txt").read_text() == "card\npin\n"
    with pytest.raises(InputError, match=r"no member 'train_6\.csv'.*train_"):
        rows("train_6.csv")


def test_a_story_that_ran_twice_or_is_short_has_no_headline_query(made):
    stories = {"test/1": f"CAFÉ\n  {LONG} a", "training/2": "SHORT\n few words"}
    stories |= {"training/3": f"TWICE\n{LONG} b", "test/4": f"AGAIN\n{LONG}\nb"}
    cats = "".join(f"{name} grain corn\n" for name in stories)
    files = {f"reuters/{name}": text for name, text in (stories | {"cats.txt": cats}).items()}
    whole = pd.read_json(made("reuters", {"zip": files}), lines=True)
    assert whole["split"].tolist() == ["test", "train", "train", "test"]
    assert whole["labels"][0] == ["grain", "corn"]
    assert pd.read_csv(made("reuters_headlines", {})).to_numpy().tolist() == [
        ["test/1", "test", "CAFÉ", f"{LONG} a"]
    ]


def test_long_paragraphs_get_the_year_of_their_address(made):
    files = {"state_union/README": LONG, "state_union/1963-Johnson.txt": f"Mr. Speaker:\n {LONG} \n"}
    assert pd.read_csv(made("state_union", {"zip": files})).to_numpy().tolist() == [[1963, LONG]]


def test_a_local_copy_is_used_only_if_it_is_the_published_one(made, tmp_path, monkeypatch, capsys):
    (copy := tmp_path / "data" / datasets.DATASETS["glove"].place).parent.mkdir(parents=True)
    copy.write_bytes(gzip.compress(b"copy 1 2\n"))
    assert gzip.decompress(made("glove", {"vectors": "original 3 4\n"}).read_bytes()) == b"original 3 4\n"
    assert "not byte for byte" in capsys.readouterr().err
    published = replace(datasets.DATASETS["glove"], published=datasets.content_hash(copy))
    monkeypatch.setitem(datasets.DATASETS, "glove", published)
    copy.write_bytes(gzip.compress(b"copy 1 2\n", compresslevel=1, mtime=5))
    assert made("glove", {}).resolve() == copy and not capsys.readouterr().err


def test_an_unknown_data_set_gets_a_suggestion(made):
    with pytest.raises(InputError, match="cranfield"):
        made("cranfeld", {})


@pytest.mark.parametrize("name", datasets.DATASETS)
def test_every_original_is_pinned_by_a_checksum_or_a_commit(name):
    for file in datasets.DATASETS[name].originals.values():
        assert file.dataset or file.sha256 or any(len(part) == 40 for part in file.url.split("/"))
