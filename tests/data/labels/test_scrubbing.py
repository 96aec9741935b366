"""A copy of a corpus's files loses its forgotten rows, and nothing else."""

import gzip

import pytest

import reprlab
from reprlab.data.build import opened_source, source_inputs
from reprlab.data.labels.keys import text_key
from reprlab.data.labels.scrubbing import scrub
from tests.data.tables import EXPECTED, FORMATS, ROWS, put, read, rows_of, tree, write_table
from tests.samples import files_holding

SECRET = ("s", "Zorbek\nQuillfeather", "fruit")


def scrubbed(source, forgotten, **keys):
    with opened_source(source, dict(keys)) as (options, paths):
        scrub(options, source_inputs(options, paths), forgotten)
    return read(source, **keys)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_table_and_its_corrections_keep_their_other_rows(kind, tmp_path):
    source = write_table(tmp_path / f"export.{kind}", [ROWS[0], SECRET, *ROWS[1:]])
    write_table(tmp_path / f"weeks/1.{kind}", [SECRET, ("a", ROWS[0][1], "tools")])
    write_table(tmp_path / f"weeks/2.{kind}", [SECRET])
    put(tmp_path / "weeks/draft.tmp", SECRET[1])
    corpus = scrubbed(source, {"s"}, label="label", corrections=tmp_path / "weeks")
    assert rows_of(corpus.train) == [("a", ROWS[0][1], ["tools"]), *EXPECTED[1:]]
    assert not files_holding(tmp_path, "zorbek", "quillf")


def test_lines_and_folders_lose_theirs(tmp_path):
    lines = put(tmp_path / "a.txt", "apple\nZorbek\npear\n")
    assert scrubbed(lines, {text_key("Zorbek")}).train.ids == ["1", "3"]
    folder = tree(tmp_path / "folder", {"x/1.txt": "apple", "x/2.txt": "Zorbek", "y/1.txt": "pear"})
    assert scrubbed(folder, {"x/2.txt"}).train.texts == ["apple", "pear"] and not files_holding(
        tmp_path, "zorbek"
    )


def test_a_file_that_cannot_be_rewritten_is_named(tmp_path):
    source = put(tmp_path / "a.csv.gz", gzip.compress(b"id,text\na,apple\ns,Zorbek\n"))
    with pytest.raises(reprlab.InputError, match=r"a.csv.gz still holds a forgotten row"):
        scrubbed(source, {"s"})
