"""Passages, the inverted file and the joined ranking, against plain loops."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import normalize

import reprlab
from reprlab.data.passages import LONGEST, WORD, passages
from reprlab.evaluation.catalogue import TASKS
from reprlab.metrics import inverted_file
from reprlab.search.judgements import made_query
from reprlab.search.ranking import Ranker
from tests.models import outside
from tests.models.support import text_corpus, themed, themed_corpus

SMALL = {"view": {"model": "lsa", "hidden": 5}}


@pytest.fixture(scope="module")
def finder():
    return reprlab.fit("hybrid", themed_corpus(), encoder=outside.encoder_folder(), **SMALL)


@given(
    st.lists(st.sampled_from(["word ", "End. ", "\n\n", "机器。", "x" * 90, " "]), max_size=30),
    st.integers(1, 90),
)
def test_passages_keep_every_character_and_are_bounded(pieces, repeats):
    text = "".join(pieces) * repeats
    found = passages(text)
    assert "".join("".join(found).split()) == "".join(text.split())
    assert len(found) == 1 or all(len(WORD.findall(piece)) <= LONGEST for piece in found)


def test_a_passage_ends_where_a_paragraph_does():
    paragraphs = ["One more sentence is here. " * count for count in (26, 40, 34)]
    assert passages("\n\n".join(paragraphs)) == [text.strip() for text in paragraphs]


@pytest.mark.parametrize("exact_cells", [10**9, 1])
def test_an_inverted_file_finds_what_a_plain_sort_finds_and_as_many_as_are_asked_for(exact_cells):
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((50, 16))[rng.integers(50, size=5100)] + 0.4 * rng.standard_normal((5100, 16))
    queries, rows = np.split(normalize(rows).astype(np.float32), [100])
    index = inverted_file.InvertedFile.build(rows, exact_cells)
    places, cosines = index.search(queries, 10)
    shared = [
        len(set(a) & set(b)) for a, b in zip(places, np.argsort(-queries @ rows.T)[:, :10], strict=True)
    ]
    assert np.mean(shared) >= (10 if exact_cells > 1 else 9.3)
    np.testing.assert_allclose(cosines[:, 0], (queries * rows[places[:, 0]]).sum(axis=1), atol=1e-5)
    assert len(set(index.search(queries[:1], 1000)[0][0])) == 1000


def test_the_joined_score_is_the_documented_sum(finder):
    texts, query = list(dict.fromkeys(text for text, _ in themed(60, 5))), "red apple zebra"
    words, encoder, view = (finder.parts[name] for name in ("words", "encoder", "view"))
    stems = [" ".join(words.terms(text)) for text in (query, *texts)]
    views = [normalize(encoder.encode([query, *texts])), normalize(view.encode(stems))]
    parts = [next(words.query_scores([query], texts)), *(rows[1:] @ rows[0] for rows in views)]
    joined = sum(
        weight * (part - part.mean()) / part.std() for weight, part in zip((1, 3, 0.5), parts, strict=True)
    )
    centred = [normalize(rows[1:] - rows[1:].mean(axis=0)) for rows in views]
    alike = sum(rows @ rows.T for rows in centred) / 2
    (hits,) = Ranker(finder, texts).search([query], 5)
    for hit in hits:
        near = np.argsort(-alike[hit.place])[1:6]
        gain = np.mean(joined[near].clip(0) * alike[hit.place, near].clip(0))
        assert hit.score == pytest.approx(joined[hit.place] + gain, abs=2e-3)
    assert len(hits) == 5


def test_the_inverted_file_gives_the_exact_hits(finder, monkeypatch):
    texts = list(dict.fromkeys(text for text, _ in themed(3000, 6)))
    exact = next(Ranker(finder, texts).search(["tiger plum"], 10))
    monkeypatch.setattr(inverted_file, "EXACT_CELLS", 1)
    ranker = Ranker(finder, texts)
    assert (
        len({hit.place for hit in exact} & {hit.place for hit in next(ranker.search(["tiger plum"], 10))})
        >= 8
    )
    assert len(next(ranker.search(["tiger plum"], 1000))) == 1000


@pytest.mark.parametrize("name", ["bm25", "tfidf", "lsa", "docnade", "hybrid"])
def test_every_kind_of_run_finds_a_code_and_a_late_passage_but_nothing_unrelated(name, finder):
    options = {"lsa": {"hidden": 5}, "docnade": {"hidden": 8, "epochs": 20}}.get(name, {})
    model = finder if name == "hybrid" else reprlab.fit(name, themed_corpus(), **options)
    late = "apple mango pear. " * 140 + "\n\n" + "zebra otter. " * 60
    texts = [
        "",
        "drill hammer INV-20418",
        "apple pear inv-20417",
        "ORD-20417 INV-1",
        late,
        " ",
        "chisel spade",
    ]
    index = reprlab.Index(model, texts)
    assert index.hits("INV-20417")[0]["id"] == "3"
    assert index.hits("zebra otter")[0]["passage"] == ("zebra otter. " * 60).strip()
    ids = [hit["id"] for hit in index.hits("apple zebra drill")]
    assert len(ids) == len(set(ids)) >= 3 and not {"1", "6"} & set(ids)
    assert index.search(["", "qqqq"]).empty


def test_hits_carry_her_ids_and_columns_and_can_be_filtered(finder):
    table = pd.DataFrame({"key": ["007", "a/b", "007"], "body": ["apple", "apple pear", "apple"]})
    index = reprlab.Index(
        finder, table.assign(queue=["Cards", "loans", "Cards"], score=1), text="body", id="key"
    )
    found = index.search("apple")
    assert sorted(found["id"]) == ["007", "a/b"] and {"queue", "document_score"} < set(found)
    assert list(index.search("apple", where={"Queue": "cards "})["id"]) == ["007"]
    assert len(index.search("apple", where={"queue": ["cards", "loans"], "id": "a/b"})) == 1
    index.add(pd.DataFrame({"key": ["T-20417"], "body": ["zebra"]}))
    assert index.hits("t-20417")[0]["text"] == "zebra"
    with pytest.raises(reprlab.InputError, match="Did you mean 'queue'"):
        index.search("apple", where={"qeue": "cards"})


def test_adding_documents_encodes_only_those(finder, monkeypatch):
    index, seen, network = (
        reprlab.Index(finder, ["big old drill", "red old plum"]),
        [],
        finder.parts["encoder"].network,
    )
    encode = network.encode
    monkeypatch.setattr(network, "encode", lambda texts, *rest: seen.extend(texts) or encode(texts, *rest))
    index.add(["whale whale whale old cheap"])
    assert seen == ["whale whale whale old cheap"] and index.hits("whale")[0]["id"] == "3"


def test_a_cached_index_gives_the_same_hits(finder, monkeypatch):
    texts = themed_corpus().train.texts
    first = reprlab.Index(finder, texts, identity="a").hits("pear")
    monkeypatch.setattr(finder.parts["encoder"], "passage_vectors", None)
    assert reprlab.Index(finder, texts, identity="a").hits("pear") == first


def test_a_saved_hybrid_ranks_as_it_did(finder, tmp_path):
    finder.save(tmp_path / "model")
    texts = themed_corpus().test.texts
    assert reprlab.Index(reprlab.load(tmp_path / "model"), texts).hits("pear") == reprlab.Index(
        finder, texts
    ).hits("pear")


def test_her_queries_take_the_weight_off_a_part_that_misleads():
    """The stand-in encoder has random weights, and knows none of the numbered words."""
    rng = np.random.default_rng(0)
    texts = [f"{text} w{n} v{n // 3}" for n, (text, _) in enumerate(themed(300, 0))]
    table = pd.DataFrame(
        {"text": texts, "q": [f"v{n // 3} {rng.choice(text.split()[:3])}" for n, text in enumerate(texts)]}
    )
    corpus = reprlab.read_corpus(table, query="q", validation_size=0.3)
    others = [name for name in TASKS if name != "relevance"]
    chosen, fixed = (
        reprlab.fit("hybrid", corpus, encoder=outside.encoder_folder(), weights=weights, **SMALL)
        for weights in (None, [1, 3, 0.5])
    )
    gain = np.subtract(
        *(reprlab.evaluate(model, corpus, skip=others)["test"]["ndcg_at_10"] for model in (chosen, fixed))
    )
    assert chosen.metadata["rule"][1] < 2 and gain > 0


def test_the_stemmer_is_that_of_the_corpus():
    corpus = reprlab.read_corpus(["Die Häuser der Stadt sind alt", "Ein Hund und die Katzen"], test_size=0)
    index = reprlab.Index(reprlab.fit("bm25", corpus), corpus)
    assert [hit["id"] for hit in index.hits("das Haus")] == ["1"]
    assert not reprlab.Index(reprlab.fit("bm25", corpus, english=False), corpus).hits("Haus")


def test_a_made_query_is_gone_from_its_document():
    rng, body = np.random.default_rng(0), "Prices rose for a third month. Dealers expect more of the same."
    assert made_query(f"OIL PRICES RISE AGAIN\n\n{body}", rng, title=True) == ("OIL PRICES RISE AGAIN", body)
    query, rest = made_query("my new card has not come yet today", rng, title=True)
    assert query == "new card come today" and len(set(query.split()) - set(rest.split())) == 1
    assert made_query("lost card", rng, title=True) is None


def test_made_queries_prefer_the_run_that_tells_documents_apart():
    rng = np.random.default_rng(0)
    texts = [
        f"{text} {' '.join(f'w{word}' for word in rng.integers(2000, size=12))}" for text, _ in themed(300, 0)
    ]
    corpus = text_corpus(texts[:200], texts[200:250], texts[250:])
    coarse, exact = (
        reprlab.evaluate(model, corpus)["test"]["search_ndcg"]
        for model in (reprlab.fit("lsa", corpus, hidden=3), reprlab.fit("bm25", corpus))
    )
    assert exact > coarse + 0.1
