"""What she types and what she keeps in an index: ids, accents, operators, filters and shared text."""

import json
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

import reprlab
from reprlab.evaluation.catalogue import TASKS
from reprlab.serving import Served
from tests.models import outside
from tests.models.support import themed

FOOTER = (
    "This message is confidential and meant only for the named recipient, so please tell the sender and "
    "delete every copy if it came by mistake."
)
TEXTS = list(dict.fromkeys(text for text, _ in themed(60, 0)))
every_kind = pytest.mark.parametrize("name", ["bm25", "tfidf", "lsa", "sentence_encoder", "hybrid"])


def fit(name, corpus):
    reads_encoder = name in ("hybrid", "sentence_encoder")
    options = (
        {"encoder": outside.encoder_folder()} if reads_encoder else {"hidden": 5} if name == "lsa" else {}
    )
    return reprlab.fit(name, corpus, **options)


@cache
def trained(name):
    return fit(name, reprlab.read_corpus(TEXTS, test_size=0, validation_size=0))


def ids(index, query, **options):
    return [hit["id"] for hit in index.hits(query, **options)]


@every_kind
def test_a_query_that_is_her_id_finds_that_row_before_those_that_mention_it(name):
    table = pd.DataFrame(
        {"id": [116035, 42, "SUP-7", 9], "text": ["apple", "pear", "zebra", "see 116035, 42 and SUP-7"]}
    )
    index = reprlab.Index(trained(name), table)
    assert [ids(index, query)[0] for query in ("116035", "#42", "sup-7")] == ["116035", "42", "SUP-7"]
    assert "116035" in ids(index, "zebra like 116035")[:2]
    assert not reprlab.Index(trained("bm25"), table[["text"]]).hits("2")


@every_kind
def test_a_word_is_found_without_its_accents(name):
    index = reprlab.Index(trained(name), ["apple by Guénon", "pear from Łódź", "zebra résumés", "drill"])
    for row, query in enumerate(("Guenon", "lodz", "resumes"), 1):
        assert str(row) in ids(index, query)


def test_the_exact_accents_come_first_and_marks_that_are_letters_count():
    texts = ["mà", "má", "ma", "कल", "काल", "が", "か", "мой", "мои", "ไม่", "ไม้"]
    index = reprlab.Index(trained("bm25"), texts)
    assert ids(index, "má")[0] == "2" and sorted(ids(index, "ma")) == ["1", "2", "3"]
    assert ids(index, '"má"') == ["2"]
    assert [ids(index, text)[0] for text in texts[3:]] == [str(row) for row in range(4, 12)]
    assert [len(ids(index, text)) for text in texts[3:9]] == [1] * 6


@every_kind
def test_a_phrase_is_needed_and_a_word_is_ruled_out(name):
    index = reprlab.Index(trained(name), ["apple red", "a RED\napple, and a pear", "apple plum", "red zebra"])
    assert ids(index, '"red apple"') == ids(index, "plum “red apple”") == ["2"]
    assert ids(index, "apple -red") == ["3"] and not ids(index, '"plum apple"')
    found = ids(index, 'apple -"red apple"')
    assert "2" not in found and {"1", "3"} <= set(found)
    assert not ids(index, '"red apple"', where={"id": "1"})


def test_a_word_is_ruled_out_in_every_form_that_would_be_found():
    assert ids(reprlab.Index(trained("bm25"), ["card refunded", "card lost"]), "card -refund") == ["2"]


@pytest.mark.parametrize(
    "query",
    [
        "build with -DskipShade",
        "build - pear",
        "build --pear",
        "build -5",
        "build -a",
        "build -it fails",
        "build:\n-pear",
        'build "pear',
        'a 5" build and a 3" pear',
        'it says "pear will not build" to me',
    ],
)
def test_stray_quotes_and_dashes_are_no_operators(query):
    index = reprlab.Index(trained("bm25"), ["build -DskipShade", "build a pear, 5 of it"])
    assert sorted(ids(index, query)) == ["1", "2"]


def test_adding_an_id_replaces_its_row_and_a_row_can_be_removed():
    table = pd.DataFrame({"id": [1, 2], "text": ["apple", "apple pear"], "queue": "open"})
    index = reprlab.Index(trained("bm25"), table)
    index.add(table.head(1).assign(queue="closed"))
    assert ids(index, "apple", where={"queue": "closed"}) == ["1"]
    index.add(table.tail(1).assign(text="zebra"))
    assert not ids(index, "pear") and ids(index, "zebra") == ["2"]
    index.remove(1)
    index.add(["apple plum"])
    assert ids(index, "apple") == ["3"]
    with pytest.raises(reprlab.InputError, match="no document has the id '1'"):
        index.remove(["2", "1"])
    index.remove(["2", "3"])
    assert not ids(index, 'apple "plum" -pear')


def test_a_row_number_replaces_nothing():
    index = reprlab.Index(trained("bm25"), ["apple", "apple pear"])
    index.add(pd.DataFrame({"id": [1], "text": ["apple plum"]}))
    assert len(index.hits("apple")) == 3


def test_a_cell_of_several_labels_has_each():
    table = pd.DataFrame(
        {"text": "apple", "queue": ["hardware,urgent", "[urgent, b]", "not urgent"], "amount": "1,200"}
    )
    index = reprlab.Index(trained("bm25"), table, label="queue", label_separator=",")
    assert sorted(ids(index, "apple", where={"queue": "urgent"})) == ["1", "2"]
    assert not ids(index, "apple", where={"amount": "1"})


def test_each_hit_has_the_id_of_its_query(tmp_path, monkeypatch):
    queries = pd.DataFrame({"id": ["007", "b"], "query": ["apple", "apple"]})
    queries.to_csv(file := tmp_path / "queries.csv", index=False)
    (documents := tmp_path / "documents.txt").write_text("apple\npear\n")
    monkeypatch.setenv("REPRLAB_DOCUMENTS", str(documents))
    index = reprlab.Index(trained("bm25"), documents)
    for found in (index.search(queries), index.search(file), Served(trained("bm25")).predict(queries)):
        assert list(found["query_id"]) == ["007", "b"]
    assert "query_id" not in index.search(documents)


@every_kind
def test_a_word_that_stands_only_in_a_cut_footer_finds_its_rows(name):
    texts = [f"<p>{text}</p><p>{FOOTER}</p>" if row % 2 else text for row, text in enumerate(TEXTS)]
    corpus = reprlab.read_corpus(texts, test_size=0, validation_size=0)
    assert "confidential" not in " ".join(corpus.train.texts)
    hits = reprlab.Index(fit(name, corpus), corpus).hits("confidential", 100)
    assert {text for text in texts if FOOTER in text} <= {hit["text"] for hit in hits}
    assert not any("<p>" in hit["passage"] for hit in hits)


def test_judged_queries_find_a_word_in_a_cut_footer():
    """Numbers do not keep a footer from being cut."""
    texts = [f"{text}\n\n{FOOTER.replace(' so ', f' {row + 100} so ')}" for row, text in enumerate(TEXTS)]
    table = pd.DataFrame({"text": texts, "q": [f"recipient {row + 100}" for row in range(len(texts))]})
    corpus = reprlab.read_corpus(table, query="q")
    assert "recipient" not in " ".join(corpus.train.texts)
    found = reprlab.evaluate(
        fit("bm25", corpus), corpus, skip=[name for name in TASKS if name != "relevance"]
    )
    assert found["test"]["mrr"] == 1


def test_hybrid_has_no_view_unless_it_is_given_one_and_that_holds_no_word_of_one_row(tmp_path):
    assert set(trained("hybrid").parts) == {"words", "encoder"}
    private = "Zyxwold DE89370400440532013000. " + "apple pear. " * 200 + "Zyxwold again."
    corpus = reprlab.read_corpus([*TEXTS, private], test_size=0, validation_size=0)
    assert ids(reprlab.Index(reprlab.fit("hybrid", corpus, encoder="none"), corpus), "zyxwold") == [
        str(len(TEXTS) + 1)
    ]
    reprlab.fit("hybrid", corpus, encoder="none", view={"model": "lsa", "hidden": 3}).save(tmp_path / "m")
    words = json.loads(Path(tmp_path, "m/parts/view/vocabulary.json").read_text())
    assert "pear" in words and not {"zyxwold", "de89370400440532013000"} & set(words)


def test_the_encoder_of_hybrid_takes_options(tmp_path):
    corpus = reprlab.read_corpus(TEXTS, test_size=0, validation_size=0)
    encoder = {"encoder": outside.encoder_folder(), "prompt": "red "}
    reprlab.fit("hybrid", corpus, encoder=encoder).save(tmp_path / "m")
    model = reprlab.load(tmp_path / "m")
    assert model.parts["encoder"].metadata["prompt"] == "red "
    assert dict(model.inner_models(model.options))["sentence_encoder"].prompt == "red "
    with pytest.raises(reprlab.InputError, match="Did you mean 'prompt'"):
        reprlab.fit("hybrid", corpus, encoder={"promt": "red "})
