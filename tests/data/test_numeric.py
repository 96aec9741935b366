import gzip
import struct

import numpy as np
import pandas as pd
import pytest

from reprlab import Corpus, InputError, fit, read_corpus

VALUES = np.array([[0.5, -1, 2], [3, 0, 1e-3], [7, 8, 9]], np.float32)
WHOLE = {"validation_size": 0, "test_size": 0}


def write_idx(path, array):
    header = struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape)
    path.write_bytes(gzip.compress(header + array.astype(np.uint8).tobytes()))
    return path


WRITERS = {
    "plain.data": lambda path: np.savetxt(path, VALUES, delimiter=","),
    "spaces.amat": lambda path: np.savetxt(path, VALUES),
    "array.npy": lambda path: np.save(path, VALUES.astype(">f8")),
    "named.csv": lambda path: pd.DataFrame(VALUES, columns=[*"abc"]).to_csv(path, index=False, sep=";"),
    "numbered.csv": lambda path: pd.DataFrame(VALUES).to_csv(path, index=False),
    "indexed.csv": lambda path: pd.DataFrame(VALUES).to_csv(path),
    "windows.csv": lambda path: path.write_bytes(b"\xef\xbb\xbf.5, -1, 2\r\n\r\n3,0,1e-3\r\n7,8,9"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_way_to_save_a_matrix_reads_the_same(tmp_path, name):
    WRITERS[name](tmp_path / name)
    corpus = read_corpus(tmp_path / name, **WHOLE, **({"format": "matrix"} if "csv" in name else {}))
    np.testing.assert_array_equal(corpus.train.items, VALUES)
    assert (corpus.schema.kind, corpus.schema.shape, corpus.train.items.dtype) == ("real", [3], np.float32)


def test_label_id_and_split_columns_are_no_features(tmp_path):
    (tmp_path / "a.csv").write_text("id,x,Class,y,split\n007,0,NA,1,train\n8,1,b,1,Test\n")
    read_corpus(tmp_path / "a.csv", format="matrix", label="class", **WHOLE).save(tmp_path / "packed")
    corpus = Corpus.load(tmp_path / "packed")
    assert (corpus.schema.kind, corpus.train.ids, corpus.train.labels()) == ("binary", ["007"], [["NA"]])
    assert (corpus.train.items.tolist(), corpus.test.items.tolist()) == ([[0, 1]], [[1, 1]])


def test_idx_images_keep_their_shape_and_labels(tmp_path):
    grey = np.random.default_rng(0).integers(256, size=(400, 3, 2))
    images = write_idx(tmp_path / "a-idx3-ubyte.gz", grey)
    corpus = read_corpus(images, label_file=write_idx(tmp_path / "a-idx1-ubyte.gz", grey[:, 0, 0]))
    assert (corpus.schema.kind, corpus.schema.shape) == ("unit", [3, 2])
    assert [[str(round(row[0] * 255))] for row in corpus.test.items] == corpus.test.labels()
    sharp, drawn = (read_corpus(images, binarize=how, **WHOLE).train.items for how in ("threshold", "sample"))
    np.testing.assert_array_equal(sharp, grey.reshape(400, 6) > 127)
    assert drawn[grey.reshape(400, 6) < 128].mean() == pytest.approx(0.25, abs=0.04)
    with pytest.raises(InputError, match=r"400 rows, but .* 399 labels"):
        read_corpus(images, label_file=write_idx(tmp_path / "b-idx1-ubyte.gz", np.zeros(399)))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("1,2\n3\n", {}, "row 2 has 1 fields"),
        ("1;2\n3,5;4\n", {}, "row 2: '3,5' is not a number"),
        ("1,2\n3,\n", {}, "row 2: '' is not a number"),
        ("1,2\nnan,4\n", {}, "example 2: a value is missing"),
        ("1,2\n3,4\n", {"values": "binary"}, "not all 0 or 1"),
        ("1,2\n3,4\n", {"binarize": "threshold"}, "not all from 0 to 1"),
        ("1,2\n3,4\n", {"shape": [2, 2]}, "does not fit rows of 2"),
        ("a,b\n", {}, "holds no numbers"),
        ("", {}, "is empty"),
        ("\0\0\x08\x03\x7f\x7f\x7f\x7f", {"format": "idx"}, "cut short"),
        ("1,2\n", {"format": "idx"}, "not an IDX file"),
    ],
)
def test_bad_numbers_are_refused_with_the_cause(tmp_path, content, options, message):
    (tmp_path / "a.data").write_text(content)
    with pytest.raises(InputError, match=message):
        read_corpus(tmp_path / "a.data", **options)


def test_an_array_of_objects_is_never_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[{}]]))
    with pytest.raises(InputError, match="not a plain npy array"):
        read_corpus(tmp_path / "a.npy")


def test_a_model_that_cannot_take_the_data_names_those_that_can(tmp_path):
    np.save(tmp_path / "a.npy", VALUES)
    with pytest.raises(InputError, match=r"rbm cannot take real data\. These can:.* ae,"):
        fit("rbm", read_corpus(tmp_path / "a.npy"))
