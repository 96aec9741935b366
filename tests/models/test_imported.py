import json

import numpy as np
import pytest

import reprlab
from reprlab.export import vectors as export
from tests.samples import THEMES


@pytest.fixture(scope="module")
def native(corpus):
    return reprlab.fit("lsa", corpus, hidden=3)


def rows_of(corpus):
    """In another order than the corpus's."""
    rows = sorted(row for split in corpus.splits.values() for row in zip(split.ids, split.texts, strict=True))
    return map(list, zip(*rows, strict=True))


@pytest.mark.parametrize("suffix", [".parquet", ".jsonl", ".npy", ".csv"])
def test_imported_vectors_score_as_the_model_that_made_them(corpus, native, tmp_path, suffix):
    (ids, texts), path = rows_of(corpus), tmp_path / f"vectors{suffix}"
    if suffix == ".csv":
        lines = (",".join([id_, *map(str, row)]) for id_, row in zip(ids, native.encode(texts), strict=True))
        path.write_text("\n".join(["id,0,1,2", *lines]))
    else:
        export.write_documents(native, ids, texts, path)
    options = {"ids": tmp_path / "vectors.ids.json"} if suffix == ".npy" else {}
    reprlab.fit("imported_vectors", corpus, source=path, **options).save(tmp_path / "model")
    model = reprlab.load(tmp_path / "model")
    figures, expected = (reprlab.evaluate(m, corpus)["test"] for m in (model, native))
    assert "nmi" in figures and figures == pytest.approx({key: expected[key] for key in figures})
    with pytest.raises(reprlab.InputError, match="cannot encode new text"):
        model.encode(["apple"])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("d0", [1])], "no vector for .* ids"),
        ([("d0", [1]), ("d0", [2])], "more than one"),
        ([("d0", [1]), ("d1", [1, 2])], "one length"),
        ([("d0", ["x"])], "row 1"),
    ],
)
def test_vectors_that_do_not_fit_the_corpus_are_refused(corpus, tmp_path, rows, message):
    (tmp_path / "v.jsonl").write_text("".join(json.dumps({"id": i, "vector": v}) + "\n" for i, v in rows))
    with pytest.raises(reprlab.InputError, match=message):
        reprlab.fit("imported_vectors", corpus, source=tmp_path / "v.jsonl")


WRITERS = {
    "lines.txt": lambda topics: "\r\n".join(", ".join(topic).title() for topic in topics),
    "lists.json": json.dumps,
    "gensim.json": lambda topics: json.dumps([[n, [[w, 0.1] for w in t]] for n, t in enumerate(topics)]),
    "bertopic.json": lambda topics: json.dumps(
        {n: [[w, 0.1] for w in t] for n, t in enumerate([["x", "y"], *topics], -1)}
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_imported_topics_score_as_the_model_that_made_them(corpus, native, tmp_path, name):
    (tmp_path / name).write_text(WRITERS[name](native.topics(10)))
    model = reprlab.fit("imported_topics", corpus, source=tmp_path / name)
    figures, expected = (reprlab.evaluate(m, corpus)["test"] for m in (model, native))
    assert "npmi" in figures and figures == {key: expected[key] for key in figures}


def test_a_topic_word_outside_the_vocabulary_lowers_coverage(corpus, tmp_path):
    (tmp_path / "topics.txt").write_text(" ".join([*THEMES["fruit"][:3], "durian"]))
    model = reprlab.fit("imported_topics", corpus, source=tmp_path / "topics.txt")
    figures = reprlab.evaluate(model, corpus)["test"]
    assert figures["topic_word_coverage"] == 0.75 and np.isfinite(figures["npmi"])
