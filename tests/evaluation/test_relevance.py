"""Queries with relevance judgements: both layouts, the metrics, BM25 and the replicated Siamese network."""

import json
import math

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import ndcg_score

import reprlab
from reprlab.data.corpus import Corpus
from reprlab.evaluation.catalogue import TASKS
from reprlab.metrics.relevance import ranking_quality
from tests.models.support import fit_small, themed_corpus

OTHERS = [name for name in TASKS if name != "relevance"]


def questions(count=400):
    """A question names its answer's three things in words that no answer has."""
    rng = np.random.default_rng(0)
    things = sorted({tuple(sorted(rng.choice(30, 3, replace=False))) for _ in range(count)})
    rows = [[" ".join(f"{side}{thing}" for thing in three) for side in ("ask", "say")] for three in things]
    return pd.DataFrame(rows, columns=["question", "text"])


def beir(folder, **qrels):
    (folder / "qrels").mkdir(parents=True)
    documents = {
        "d1": "apple pie",
        "d2": "apple tree",
        "d3": "steel hammer",
        "d4": "oak table",
        "d5": "oak leaf",
    }
    queries = {"q1": "apple", "q2": "hammer", "q3": "table"}
    for name, texts, title in (("corpus", documents, {"title": "About"}), ("queries", queries, {})):
        lines = (json.dumps({"_id": key, **title, "text": text}) for key, text in texts.items())
        (folder / f"{name}.jsonl").write_text("\n".join(lines))
    for name, lines in qrels.items():
        (folder / "qrels" / f"{name}.tsv").write_text(f"query-id corpus-id score\n{lines}".replace(" ", "\t"))
    return folder


@pytest.mark.parametrize("seed", range(20))
def test_the_metrics_match_scikit_learn_and_a_sorted_list(seed):
    rng = np.random.default_rng(seed)
    scores, grades = rng.random(30), rng.integers(1, 4, 30) * (rng.random(30) < 0.5)
    ndcg, recall, reciprocal = ranking_quality(np.argsort(-scores), {d: g for d, g in enumerate(grades) if g})
    hits = list(grades[np.argsort(-scores)] > 0)
    assert ndcg == pytest.approx(ndcg_score([grades], [scores], k=10))
    assert (recall, reciprocal) == pytest.approx((sum(hits[:10]) / sum(hits), 1 / (1 + hits.index(True))))


def test_a_model_that_ties_everything_gains_nothing_from_the_order_of_the_file():
    corpus = reprlab.read_corpus(questions(), query="question")
    assert reprlab.evaluate(reprlab.fit("bm25", corpus), corpus, skip=OTHERS)["test"]["recall_at_10"] < 0.12


def test_a_question_stays_in_one_split_and_every_document_is_in_training(tmp_path):
    table = pd.DataFrame({"q": [f"q{n // 3}" if n < 150 else "" for n in range(170)]})
    corpus = reprlab.read_corpus(table.assign(text=[f"answer {n}" for n in range(170)]), query="q")
    corpus.save(tmp_path / "corpus")
    train, validation, test = (
        set(s.extra("query")) for s in Corpus.load(tmp_path / "corpus").splits.values()
    )
    assert len(train) + len(validation) + len(test) == len(train | validation | test) == 51
    assert (len(validation), len(test)) == pytest.approx((4, 10), rel=0.5)
    assert len(corpus.train) == 170 and len(set(corpus.train.texts)) == 170
    assert corpus.for_training(labels=False).train.extras == ()


def test_beir_is_read_with_its_grades_titles_and_unjudged_documents(tmp_path):
    folder = beir(tmp_path / "set", train="q3 d4 1", dev="q2 d3 1", test="q1 d1 1\nq1 d2 2\nq1 d3 0")
    corpus = reprlab.read_corpus(folder, format="beir")
    assert (corpus.train.ids, corpus.test.extra("grade")) == (["d4", "d5", "d3", "d1", "d2"], [1, 2, 0])
    assert corpus.validation.texts == ["About\n\nsteel hammer"]
    scores = reprlab.evaluate(reprlab.fit("bm25", corpus), corpus, skip=OTHERS)
    assert scores["validation"] == {"ndcg_at_10": 1, "recall_at_10": 1, "mrr": 1}
    # The two answers tie, so either may come first.
    assert round(scores["test"]["ndcg_at_10"], 3) in (
        1,
        round((1 + 2 / math.log2(3)) / (2 + 1 / math.log2(3)), 3),
    )


def test_test_queries_alone_are_shared_with_validation(tmp_path):
    corpus = reprlab.read_corpus(beir(tmp_path / "set", test="q1 d1 1\nq2 d3 1"), format="beir")
    assert [len(split) for split in corpus.splits.values()] == [5, 1, 1]


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ("q1 d9 1", {"format": "beir"}, "row 2: corpus.jsonl has no _id 'd9'"),
        ("q1 d1 good", {"format": "beir"}, "row 2: the grade 'good' is not a number"),
        ("q1 d1 1", {}, "set `format: beir`"),
    ],
)
def test_a_faulty_set_is_refused_by_its_cause(tmp_path, lines, options, message):
    with pytest.raises(reprlab.InputError, match=message):
        reprlab.read_corpus(beir(tmp_path / "set", test=lines), **options)


def test_bm25_is_the_formula():
    documents = ["apple apple mango", "apple zebra zebra hammer drill", "mango"]
    model = fit_small("bm25", themed_corpus(), k1=1.2, b=0.6)

    def by_hand(word, words):
        holders, count = sum(word in text.split() for text in documents), words.count(word)
        rarity = math.log(1 + (3 - holders + 0.5) / (holders + 0.5))
        return rarity * count / (count + 1.2 * (0.4 + 0.6 * len(words) / 3))

    found, unknown, blank = model.query_scores(["the apples zebra", "qqq", ""], documents)
    assert found == pytest.approx(
        [by_hand("apple", d.split()) + by_hand("zebra", d.split()) for d in documents]
    )
    assert not unknown.any() and not blank.any()


def test_vectors_are_scored_by_their_cosines():
    table = questions().assign(question=lambda rows: rows.text.str.rsplit(n=1).str[0])
    corpus = reprlab.read_corpus(table, query="question")
    model = reprlab.fit("lsa", corpus, hidden=20)
    texts = list(dict.fromkeys(corpus.train.texts))
    documents, queries = model.encode(texts), corpus.test.extra("query")
    documents /= np.linalg.norm(documents, axis=1, keepdims=True)
    ranks = {}
    for query, answer in zip(queries, corpus.test.texts, strict=True):
        order = np.argsort(-documents @ model.encode(query)[0]).tolist()
        ranks[query] = min(ranks.get(query, len(texts)), 1 + order.index(texts.index(answer)))
    found = reprlab.evaluate(model, corpus, skip=OTHERS)["test"]["mrr"]
    assert found == pytest.approx(np.mean([1 / rank for rank in ranks.values()]))


def test_with_one_field_and_no_channel_the_replicated_network_is_the_siamese_lstm():
    plain = fit_small("siamese_lstm", themed_corpus())
    replicated = fit_small("replicated_siamese", themed_corpus(), channels=[])
    replicated.load_state_dict(plain.state_dict() | {"log_scale": plain.log_scale[None, None]})
    documents, (low, high) = ["apple mango", "zebra", "hammer big drill"], plain.metadata["score_range"]
    (logs,) = replicated.query_scores(["mango zebra"], documents)
    expected = plain.similarity(["mango zebra"] * 3, documents)
    np.testing.assert_allclose(low + (high - low) * np.exp(logs), expected, rtol=1e-5)


def test_fields_and_channels_add_up_as_in_a_plain_loop():
    model = fit_small("replicated_siamese", themed_corpus(), query_fields=2, document_fields=2)
    query, document = ["apple mango", "zebra"], ["hammer", "big drill apple"]

    def vector(text):
        ids = [model.schema.word_ids[word] for word in text.split()]
        lstm = torch.from_numpy(model.encode(text)[0])
        return torch.cat([lstm, model.reader.words[ids].mean(0), model.topic_words[ids].sum(0).tanh()])

    expected = sum(
        (model.log_scale[q, d].exp() * (vector(query[q]) - vector(document[d])).abs()).sum().item()
        for q in (0, 1)
        for d in (0, 1)
    )
    (logs,) = model.query_scores(["\n\n".join(query)], ["\n\n".join(document)])
    assert logs[0] == pytest.approx(-expected, rel=1e-4)


def test_the_replicated_network_learns_answers_that_share_no_word_with_their_questions():
    corpus = reprlab.read_corpus(questions(), query="question")
    model = reprlab.fit("replicated_siamese", corpus, hidden=16, word_width=16, epochs=40, learning_rate=0.03)
    assert reprlab.evaluate(model, corpus, skip=OTHERS)["test"]["recall_at_10"] > 0.8
