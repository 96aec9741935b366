"""Inputs that would be misread in silence, each with its right result."""

import copy
import io

import joblib
import numpy as np
import pandas as pd
import pytest

import reprlab
from reprlab import InputError
from reprlab.data import report
from reprlab.data.build import corpus_from_texts
from reprlab.data.schema import Schema
from reprlab.models import registry
from tests.data.tables import put, tree
from tests.models.support import fit_small, text_corpus, themed_corpus
from tests.samples import themed_rows

WHOLE = {"validation_size": 0, "test_size": 0}
_, TEXTS, LABELS = map(list, zip(*themed_rows(60), strict=True))


def rows(source, **keys):
    train = reprlab.read_corpus(source, **WHOLE, **keys).train
    return list(zip(train.texts, train.labels(), strict=True))


@pytest.mark.parametrize("top", ["", "Exported on Monday\n"])
def test_a_tsvs_stray_quotes_swallow_no_rows(tmp_path, top):
    body = 'id\ttext\tlabel\na\t"apple mango\tx\nb\tpear\tx\nc\ta pipe of 12"\ty\n'
    path = put(tmp_path / "a.tsv", top + body)
    with pytest.raises(InputError, match=r"line .: .* `quote: null`"):
        rows(path, label="label")
    assert rows(path, label="label", quote=None) == [
        ('"apple mango', ["x"]),
        ("pear", ["x"]),
        ('a pipe of 12"', ["y"]),
    ]
    assert len(rows(path, label="label", quote='"')) == 1
    assert len(rows(put(path, top + body.replace('12"', "12")), label="label")) == 3


def test_a_tsv_from_pandas_keeps_a_field_with_a_break_and_a_tab_whole(tmp_path):
    pd.DataFrame({"label": ["x", "y"], "text": ["pear", "apple\nmango\tlemon"]}).to_csv(
        tmp_path / "a.tsv", sep="\t", index=False
    )
    assert rows(tmp_path / "a.tsv", label="label") == [("pear", ["x"]), ("apple\nmango\tlemon", ["y"])]
    with pytest.raises(InputError, match="quote"):  # its second line begins as rows do
        rows(put(tmp_path / "b.tsv", 'label\ttext\nx\t"apple\nx\ta pipe of 12"\n'), label="label")


def test_a_table_without_a_header(tmp_path):
    path = put(tmp_path / "a.txt", "some words, here\t3\nother words\t4\n")
    with pytest.raises(InputError, match="looks like a table"):
        rows(path)
    assert rows(path, header=False, label=2) == [("some words, here", ["3"]), ("other words", ["4"])]
    assert rows(path, format="lines")[0][0].endswith("3")
    german = put(tmp_path / "b.csv", "Sport;'Ein Satz; mit Semikolon'\nWeb;Noch einer, kurz\n")
    assert rows(german, header=False, quote="'", text=2, label=1) == [
        ("Ein Satz; mit Semikolon", ["Sport"]),
        ("Noch einer, kurz", ["Web"]),
    ]
    pd.DataFrame([["a b", "x"], ["c", "y"]]).to_excel(tmp_path / "c.xlsx", header=False, index=False)
    assert rows(tmp_path / "c.xlsx", header=False, label=2) == [("a b", ["x"]), ("c", ["y"])]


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


def test_the_late_header_and_the_octis_folder_are_named(tmp_path):
    with pytest.raises(InputError, match="row 61, past the limit of 50"):
        rows(put(tmp_path / "a.csv", "note\n" * 60 + "text;label\napple;x\n"), label="label")
    with pytest.raises(InputError, match="format: octis"):
        rows(tree(tmp_path / "o", {"corpus.tsv": "apple\ttrain\tx\n", "vocabulary.txt": "apple\n"}))


def test_a_dotted_capital_i_is_an_i_also_for_a_model_that_kept_the_dot():
    assert corpus_from_texts(["İstanbul", "istanbul now"], **WHOLE).vocabulary == ["istanbul"]
    assert Schema("text", ["a", "i\u0307zmir"]).prepare(["İzmir"]).tokens.tolist() == [1]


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


@pytest.mark.parametrize(
    ("name", "key"), [("docnade", "hidden"), ("skipgram", "hidden"), ("vae", "latent"), ("deepdne", "layers")]
)
def test_what_cannot_fit_is_refused_by_its_key(name, key):
    with pytest.raises(InputError, match=f"{name}.{key}: "):
        reprlab.fit(name, themed_corpus(), **{key: 10**9})


def test_limits_that_the_data_sets_and_the_evaluations_seed():
    model = reprlab.fit("lsa", themed_corpus(), hidden=10**9)
    with pytest.raises(InputError, match=r"evaluation\.seed"):
        reprlab.evaluate(model, themed_corpus(), seed=2**40)


def test_what_scikit_learn_and_pandas_hand_over(tmp_path):
    labelled = reprlab.Vectorizer("classifier", epochs=1, hidden=np.int64(8)).fit(TEXTS, [pd.NA, *LABELS[1:]])
    assert labelled.model_.metadata["tasks"][0]["classes"] == ["animals", "fruit", "tools"]
    words = reprlab.Vectorizer("tfidf")
    assert len(words.fit_transform(text for text in TEXTS)) == 60
    assert list(words.get_feature_names_out()) == words.model_.vocabulary
    assert len(words.model_.encode({"text": ["apple", "pear"]})) == 2
    words.model_.save(tmp_path / "m")
    assert len(reprlab.Vectorizer(tmp_path / "m", trust_code=True).fit_transform(TEXTS)) == 60


@pytest.mark.parametrize(
    "name",
    [p.name for p in registry.presets() if p.model.encodes == "anything" and "text" in p.model.accepts],
)
def test_scikit_learn_can_copy_every_fitted_model_to_its_workers(name):
    vectorizer = reprlab.Vectorizer(fit_small(name, themed_corpus())).fit(TEXTS)
    joblib.dump(vectorizer, io.BytesIO())
    assert not abs(copy.deepcopy(vectorizer).transform(TEXTS[:3]) - vectorizer.transform(TEXTS[:3])).max()


def test_a_padded_topic_cuts_no_other(tmp_path):
    listed = (
        '[[["apple", 0.5], ["pear", 0.4], ["plum", 0.1]], [["zebra", 0.5], ["otter", 0.2], ["", 0.00001]]]'
    )
    model = reprlab.fit("imported_topics", themed_corpus(), source=put(tmp_path / "t.json", listed))
    assert model.topics(3) == [["apple", "pear", "plum"], ["zebra", "otter"]]
    assert reprlab.evaluate(model, themed_corpus(), top_words=3)["test"]["topic_distinctness"] == 5 / 6


def test_coherence_takes_a_sorted_set_of_words_whole(tmp_path):
    words = [f"w{n:02}" for n in range(40)]
    corpus = text_corpus([" ".join(words[:30]), " ".join(words[30:])] * 5, ["w00"], vocabulary=words)
    model = reprlab.fit("imported_topics", corpus, source=put(tmp_path / "t.txt", "w00 w29\n"))
    assert reprlab.evaluate(model, corpus, top_words=2)["validation"]["npmi"] == pytest.approx(1)
