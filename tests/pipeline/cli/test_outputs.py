"""No command destroys what it reads, a workspace's corpus, or a file that a person has edited."""

import os
from pathlib import Path

import openpyxl
import pytest

import reprlab
from tests.samples import write_csv


@pytest.fixture
def desk(cli):
    """The current folder is a workspace's subfolder, and its corpus lies outside."""
    write_csv(Path("tickets.csv"))
    write_csv(Path("new.csv"))
    Path("desk/inner").mkdir(parents=True)
    Path("desk/dvc.yaml").write_text("stages: {}")
    Path("desk/params.yaml").write_text("corpora: {tickets: {source: ../tickets.csv, mistyped: 1}}")
    os.chdir("desk/inner")


@pytest.mark.parametrize("link", [os.symlink, os.link, None])
@pytest.mark.parametrize(
    ("victim", "command"),
    [
        ("tickets.csv", ["search", "apple", "../../new.csv", "-o"]),
        ("tickets.csv", ["neighbours", "apple", "-o"]),
        ("tickets.csv", ["export-words"]),
        ("new.csv", ["search", "../../new.csv", "../../tickets.csv", "--queries", "-o"]),
        ("new.csv", ["suggest", "../../new.csv", "-o"]),
        ("new.csv", ["encode", "../../new.csv", "-o"]),
        ("desk/params.yaml", ["export-words"]),
    ],
)
def test_an_input_or_a_corpus_is_refused_by_any_name(cli, saved, desk, victim, command, link):
    path = Path("../..", victim).resolve()
    before, name = path.read_bytes(), "alias.csv" if link else f"../inner/../../{victim}"
    if link:
        link(path, name)
    assert "Choose another name" in cli(command[0], saved, *command[1:], name, code=2)
    assert path.read_bytes() == before


def test_a_nightly_output_is_replaced_until_somebody_edits_it(cli, saved):
    command = ("suggest", saved, write_csv(Path("new.csv")), "-o", "next.xlsx", "-n")
    for count in (3, 4):
        cli(*command, count)
    book = openpyxl.load_workbook("next.xlsx")
    assert book.active.max_row == 5 and len(list(Path().iterdir())) == 2
    book.active["C2"] = "her label"
    book.save("next.xlsx")
    assert "has been edited" in cli(*command, 5, code=2)
    assert openpyxl.load_workbook("next.xlsx").active["C2"].value == "her label"


def test_a_file_that_is_not_on_record_is_refused_or_kept(cli, saved, monkeypatch, tmp_path):
    Path("budget.csv").write_text("item,cost\ntea,3\n")
    assert "holds something else" in cli("neighbours", saved, "apple", "-o", "budget.csv", code=2)
    cli("neighbours", saved, "apple", "-o", "words.csv")
    before = Path("words.csv").read_text()
    monkeypatch.setenv("REPRLAB_CACHE", str(tmp_path / "another machine"))
    cli("neighbours", saved, "zebra", "-o", "words.csv")
    assert Path("words.kept1.csv").read_text() == before != Path("words.csv").read_text()
    Path("out.ids.json").write_text("hers")
    cli("encode", saved, write_csv(Path("new.csv")), "-o", "out.npy")
    assert Path("out.ids.kept1.json").read_text() == "hers"


def test_a_file_in_a_folder_of_inputs_or_in_the_model_is_refused(cli, saved):
    Path("mails").mkdir()
    Path("mails/a.csv").write_text("apple")
    assert "is the input" in cli("encode", saved, "mails", "--format", "folders", "-o", "mails/a.csv", code=2)
    assert "is the input" in cli("export-words", saved, saved / "vocabulary.json", code=2)


def test_a_folder_that_is_written_again_keeps_her_files(cli, corpus):
    model = reprlab.fit("docnade", corpus, hidden=3, epochs=1)
    model.save("model")
    cli("export", "model", "portable")
    for folder in ("model", "portable"):
        Path(folder, "notes.txt").write_text("hers")
    model.save("model")
    cli("export", "model", "portable")
    assert Path("model/notes.txt").read_text() == Path("portable/notes.txt").read_text() == "hers"
    Path("portable/model.py").write_text("# hers")
    assert "has been edited" in cli("export", "model", "portable", code=2)


def test_an_output_is_no_more_readable_than_its_input(cli, saved):
    Path("private").mkdir(0o700)
    write_csv(Path("a.csv")).chmod(0o600)
    write_csv(Path("b.csv")).chmod(0o644)
    for source, mode in (("a.csv", 0), (write_csv(Path("private/c.csv")), 0), ("b.csv", 0o4)):
        Path("hits.csv").unlink(missing_ok=True)
        cli("search", saved, "apple", source, "-o", "hits.csv")
        assert Path("hits.csv").stat().st_mode & 0o7 == mode
    reprlab.read_corpus("a.csv").save("packed")
    assert Path("packed/train.parquet").stat().st_mode & 0o77 == 0
