"""Vectors in files that other tools read."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from reprlab.errors import InputError
from reprlab.files import replacing, write_json
from reprlab.models.base import Model
from reprlab.models.capabilities import WordVectors
from reprlab.progress import progress

BLOCK_ROWS = 1024
TABLE_CELLS = 50_000_000
DOCUMENT_SUFFIXES = (".parquet", ".npy", ".jsonl", ".csv", ".xlsx")


def encode_blocks(model: Model, inputs: Any) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield the rows of `inputs` in blocks, with their vectors. Empty input gives one empty block."""
    for start in progress(range(0, max(1, len(inputs)), BLOCK_ROWS), "encoding", delay=2):
        rows = slice(start, start + BLOCK_ROWS)
        yield rows, model.encode(inputs[rows])


def json_lines(model: Model, ids: Sequence[str], inputs: Any) -> Iterator[str]:
    """Yield a line of JSON with the `id` and the `vector` of each of `inputs`."""
    for rows, vectors in encode_blocks(model, inputs):
        for id_, vector in zip(ids[rows], vectors.tolist(), strict=True):
            yield json.dumps({"id": id_, "vector": vector}) + "\n"


def check_document_path(path: Path) -> None:
    """Raise InputError if document vectors cannot be written to `path`."""
    if path.suffix.lower() not in DOCUMENT_SUFFIXES:
        raise InputError(f"{path}: the name must end in one of {', '.join(DOCUMENT_SUFFIXES)}.")


def write_documents(model: Model, ids: Sequence[str], inputs: Any, path: Path) -> None:
    """Write the vectors of `inputs`, in the format that `path` ends in.

    Parquet and JSON Lines get the columns `id` and `vector`, and CSV and Excel a column per dimension. An npy
    file holds the matrix alone, and its `ids` go to `<name>.ids.json`.
    """
    check_document_path(path)
    width = model.encode(inputs[:1]).shape[1]
    if path.suffix.lower() in (".csv", ".xlsx"):
        import pandas as pd

        from reprlab.data.writing import write_tables

        if len(ids) * width > TABLE_CELLS:
            raise InputError(
                f"{path.name}: a table takes up to {TABLE_CELLS:,} numbers. Write .parquet or .npy."
            )
        table = pd.DataFrame(model.encode(inputs), columns=[f"v{place}" for place in range(width)])
        table.insert(0, "id", list(ids))
        write_tables({"vectors": table}, path)
        return
    with replacing(path) as fresh:
        if path.suffix.lower() == ".npy":
            with fresh.open("wb") as file:
                header = {"descr": "<f4", "fortran_order": False, "shape": (len(ids), width)}
                np.lib.format.write_array_header_1_0(file, header)
                file.writelines(
                    vectors.astype("<f4").tobytes() for _, vectors in encode_blocks(model, inputs)
                )
            write_json(path.with_suffix(".ids.json"), list(ids))
        elif path.suffix.lower() == ".jsonl":
            with fresh.open("w", encoding="utf-8") as file:
                file.writelines(json_lines(model, ids, inputs))
        else:
            import pyarrow as pa
            from pyarrow.parquet import ParquetWriter

            schema = pa.schema({"id": pa.string(), "vector": pa.list_(pa.float32(), width)})
            with ParquetWriter(fresh, schema) as writer:
                for rows, vectors in encode_blocks(model, inputs):
                    column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), width)
                    writer.write_table(pa.table([ids[rows], column], schema=schema))


def write_words(model: Model, path: Path) -> None:
    """Write word vectors in word2vec format: binary if `path` has `.bin`, compressed if it has `.gz`."""
    from gensim.models import KeyedVectors

    vectors = model.require(WordVectors).word_vectors()
    if not model.vocabulary:
        raise InputError(f"The model {model.name} was not trained on text, so it has no words.")
    # A space ends a word in this format.
    words = ["_".join(word.split()) or "_" for word in model.vocabulary]
    if repeated := [word for word, uses in Counter(words).items() if uses > 1]:
        raise InputError(
            f"With _ for spaces, which the format needs, two words would both be {repeated[0]!r}."
        )
    keyed = KeyedVectors(vectors.shape[1])
    keyed.add_vectors(words, vectors)
    keyed.allocate_vecattrs(["count"], [np.int64])  # without counts, gensim warns that it cannot sort
    with replacing(path) as fresh:
        keyed.save_word2vec_format(str(fresh), binary=".bin" in path.suffixes)
