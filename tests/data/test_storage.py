"""Saved corpora, and writes that are whole or absent."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reprlab import Corpus, InputError, files
from tests.data.tables import put, read, rows_of, tree, words_of, write_table

cells = st.text(st.characters(codec="utf-8"), max_size=8)


def contents(corpus):
    splits = [(rows_of(split), words_of(corpus, name)) for name, split in corpus.splits.items()]
    return corpus.schema, corpus.report, splits


@settings(max_examples=20)
@given(
    st.lists(st.tuples(cells, cells, st.lists(cells, max_size=2)), max_size=6),
    st.sampled_from([None, "label"]),
)
def test_a_corpus_survives_saving_even_over_itself(tmp_path_factory, rows, label):
    folder = tmp_path_factory.mktemp("saved")
    rows = [("train", "first", "apple", [])] + [
        (("train", "test")[n % 2], *row) for n, row in enumerate(rows)
    ]
    corpus = read(write_table(folder / "a.json", rows, ("split", "id", "text", "label")), label=label)
    corpus.save(folder / "c")
    Corpus.load(folder / "c").save(folder / "c")
    assert contents(Corpus.load(folder / "c")) == contents(corpus)


def test_a_sample_keeps_rows_aligned(corpus, tmp_path):
    corpus.save(tmp_path / "c")
    whole = {
        row[0]: (row, words.tolist())
        for row, words in zip(rows_of(corpus.train), corpus.train.documents, strict=True)
    }
    sample = Corpus.load(tmp_path / "c").train.sample(10, seed=0)
    assert len(set(sample.ids)) == 10
    for row, words in zip(rows_of(sample), sample.documents, strict=True):
        assert (row, words.tolist()) == whole[row[0]]


def test_training_sees_labels_only_on_request(corpus):
    assert not any(corpus.for_training(labels=False).train.labels())
    assert corpus.for_training(labels=True).train.labels() == corpus.train.labels()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("corpus.json", '{"format_version": 99}', "in format 99, but this release reads up to 3. Upgrade"),
        ("corpus.json", '{"format_version": 1}', "corpus.json is damaged"),
        ("corpus.json", "[]", "no format_version"),
        ("report.json", "{", "report.json is damaged"),
        ("train.tokens.npy", "", "train.tokens.npy is damaged"),
        ("test.parquet", "junk", "test.parquet is damaged"),
    ],
)
def test_a_newer_or_damaged_corpus_is_refused(corpus, tmp_path, name, content, message):
    corpus.save(tmp_path / "c")
    put(tmp_path / "c" / name, content)
    with pytest.raises(InputError, match=message):
        contents(Corpus.load(tmp_path / "c"))


def test_a_folder_of_other_things_is_neither_replaced_nor_loaded(corpus, tmp_path):
    notes = put(tmp_path / "notes.txt", "mine")
    for target in (tmp_path, notes):
        with pytest.raises(InputError, match="holds something else"):
            corpus.save(target)
    assert notes.read_text() == "mine"
    with pytest.raises(InputError, match="is not a packed corpus"):
        Corpus.load(tmp_path)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.binary(max_size=8), st.booleans()), max_size=4), st.booleans())
def test_a_write_is_whole_or_absent(tmp_path_factory, writes, is_folder):
    folder, expected = tmp_path_factory.mktemp("atomic"), {}

    def stored():
        return {file.name: file.read_bytes() for file in files.visible_files(folder)}

    for number, (content, interrupted) in enumerate(writes):
        with suppress(KeyboardInterrupt), files.replacing(folder / "target") as fresh:
            written = put(fresh / str(number) if is_folder else fresh, content)
            assert stored() == expected
            if interrupted:
                raise KeyboardInterrupt
            expected = {written.name: content}
        assert stored() == expected
        assert len(list(folder.iterdir())) == len(expected)


def test_json_that_cannot_be_written_leaves_the_old_file(tmp_path):
    files.write_json(tmp_path / "a.json", {"é": 1})
    with pytest.raises(ValueError, match="JSON"):
        files.write_json(tmp_path / "a.json", [float("nan")])
    assert json.loads((tmp_path / "a.json").read_bytes()) == {"é": 1}


def test_a_folders_hash_follows_names_and_contents_but_not_litter(tmp_path):
    trees = [{"x/a": "1"}, {"x/a": "1", ".DS_Store": "", "x/~$a": ""}, {"x/a": "2"}, {"y/a": "1"}]
    hashes = [files.hash_path(tree(tmp_path / str(n), each)) for n, each in enumerate(trees)]
    assert hashes[0] == hashes[1] and len(set(hashes)) == 3
