"""Lines, folders and the formats of other tools."""

import pytest

from reprlab import InputError
from tests.data.tables import EXPECTED, FORMATS, ROWS, put, read, rows_of, tree, words_of, write_table


def unread(corpus):
    return corpus.report["dropped"]["being a file in no split or class"]["examples"]


def test_lines_keep_their_numbers_and_their_labels(tmp_path):
    tree(tmp_path, {"a.txt": "apple, pear\n\nzebra\u2028otter\n", "b.txt": "x\r\ny\r\nz\r\n\r\n"})
    corpus = read(tmp_path / "a.txt", label_file=tmp_path / "b.txt")
    assert rows_of(corpus.train) == [("1", "apple, pear", ["x"]), ("3", "zebra\u2028otter", ["z"])]


@pytest.mark.parametrize("count", [2, 4])
def test_text_and_label_files_of_unequal_length_are_refused(tmp_path, count):
    tree(tmp_path, {"a.txt": "apple\n" * 3, "b.txt": "x\n" * count})
    with pytest.raises(InputError, match=rf"a\.txt has 3 documents, but b\.txt has {count} labels"):
        read(tmp_path / "a.txt", label_file=tmp_path / "b.txt")


def test_a_folder_per_class(tmp_path):
    files = {"fruit/1.txt": "apple\npie", "tools/deep/2": "drill", "README.md": "about", "loose.txt": "pear"}
    corpus = read(tree(tmp_path / "c", {**files, "fruit/.DS_Store": b"\0", "__MACOSX/x": b"\0"}))
    assert rows_of(corpus.train) == [
        ("fruit/1.txt", "apple\npie", ["fruit"]),
        ("tools/deep/2", "drill", ["tools"]),
    ]
    assert unread(corpus) == ["c/loose.txt"]


def test_a_flat_folder_has_no_labels(tmp_path):
    tree(tmp_path, {"train ride.txt": "rail\ntrip", "zoo.txt": "zebra"})
    corpus = read(tmp_path, format="folders")
    assert (corpus.train.texts, corpus.train.label_columns) == (["rail\ntrip", "zebra"], ())
    with pytest.raises(InputError, match="label: the source has no columns"):
        read(tmp_path, format="folders", label="topic")
    with pytest.raises(InputError, match="needs a folder"):
        read(tmp_path / "zoo.txt", format="folders")


@pytest.mark.parametrize("named", [False, True])
def test_a_split_may_hold_a_single_class(tmp_path, named):
    tree(tmp_path, {"news-train/x/1": "apple", "news-train/y/2": "zebra", "news-test/x/3": "pear"})
    corpus = read({split: tmp_path / f"news-{split}" for split in ("train", "test")} if named else tmp_path)
    assert (corpus.train.labels(), rows_of(corpus.test)) == ([["x"], ["y"]], [("x/3", "pear", ["x"])])


def test_a_class_called_train_is_not_taken_for_a_split(tmp_path):
    tree(tmp_path, {"car/1.txt": "road", "train/2.txt": "rail"})
    with pytest.raises(InputError, match="may be a split, or a class"):
        read(tmp_path)
    assert read(tmp_path, format="folders").train.labels() == [["car"], ["train"]]


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("pattern", ["{}", "set_{}", "{}/data"])
def test_a_folder_of_tables_named_after_splits(tmp_path, kind, pattern):
    for name, row in zip(["Training", "dev", "test"], ROWS, strict=True):
        write_table(tmp_path / "c" / f"{pattern.format(name)}.{kind}", [row])
    write_table(tmp_path / "c" / f"extra.{kind}")
    corpus = read(tmp_path / "c", label="label")
    assert [rows_of(split) for split in corpus.splits.values()] == [[row] for row in EXPECTED]
    assert unread(corpus) == [f"c/extra.{kind}"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["a.csv", "b.csv"], "holds a.csv, b.csv"),
        (["train.csv", "train.tsv"], "several files for one split"),
        (["train/x/1", "train/y/2", "test/3", "test/4"], "others have none"),
        ([], "no training rows"),
    ],
)
def test_an_unclear_folder_is_refused(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read(tree(tmp_path, dict.fromkeys(files, "text\napple\n")))


@pytest.fixture
def docnade(tmp_path):
    texts = {"training.csv": 'x,"zebra, apple"\n\nx:y,mango\n', "test.csv": "y,apple\n"}
    ids = {"training_docnade.csv": "0,2 0\n0:1,1\n", "test_docnade.csv": "1,1\n"}
    return tree(
        tmp_path, {**texts, **ids, "vocab_docnade.vocab": "zebra\nThe\nmango\n", "labels.txt": "x\ny"}
    )


def test_docnade_text(docnade):
    corpus = read(docnade, format="docnade")
    assert rows_of(corpus.train) == [("train-1", "zebra, apple", ["x"]), ("train-2", "mango", ["x", "y"])]
    assert corpus.test.texts == ["apple"]


@pytest.mark.parametrize("named", [False, True])
def test_docnade_ids_keep_the_authors_vocabulary(docnade, named):
    source = docnade / "training_docnade.csv" if named else docnade
    corpus = read(source, format="docnade_ids", vocabulary=docnade / "vocab_docnade.vocab" if named else None)
    assert corpus.vocabulary == ["zebra", "The", "mango"]
    assert words_of(corpus) == [["mango", "zebra"], ["The"]]
    assert corpus.train.labels() == [["0"], ["0", "1"]]


@pytest.mark.parametrize(
    ("content", "vocabulary", "message"),
    [
        ("x,0 2\n", ["a", "b"], "row 1: '2' is not an id in a vocabulary of 2"),
        ("x,-1\n", ["a", "b"], "'-1' is not an id"),
        ("x,0,1\n", ["a", "b"], "row 1 has 3 fields"),
        ("x,0\n", ["a", "a"], "no word may repeat"),
        ("x,0\n", None, "needs `vocabulary`"),
    ],
)
def test_bad_docnade_ids_are_refused(tmp_path, content, vocabulary, message):
    with pytest.raises(InputError, match=message):
        read(put(tmp_path / "a.csv", content), format="docnade_ids", vocabulary=vocabulary)


def test_octis(tmp_path):
    tree(
        tmp_path,
        {"corpus.tsv": "apple\ttrain\tx\npear\tval\ty\nplum\ttest\tx\n", "vocabulary.txt": "apple\n"},
    )
    assert [rows_of(split) for split in read(tmp_path, format="octis").splits.values()] == [
        [("1", "apple", ["x"])],
        [("2", "pear", ["y"])],
        [("3", "plum", ["x"])],
    ]
    assert read(put(tmp_path / "corpus.tsv", "apple\ttrain\n"), format="octis").train.label_columns == ()


def test_orange_type_rows_are_not_documents(tmp_path):
    path = put(tmp_path / "a.tab", "Category\tText\nd\tstring\nclass\tmeta\n\t\nx\tapple\n")
    assert rows_of(read(path, format="orange", label="Category").train) == [("1", "apple", ["x"])]
