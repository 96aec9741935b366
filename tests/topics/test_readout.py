"""Topics as a person reads them, on corpora whose themes are planted."""

import json
import math
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score

import reprlab
from reprlab.data.build import corpus_from_texts
from reprlab.data.packed import Packed
from reprlab.data.schema import Schema
from reprlab.metrics import hierarchy
from reprlab.topics.scores import completion_gains, score_topics
from tests.samples import THEMES, themed_rows


@cache
def uneven():
    """Half fruit, a third animals and a sixth tools."""
    rows = [row for n, row in enumerate(themed_rows(900)) if n // 3 % 3 >= list(THEMES).index(row[2])]
    return corpus_from_texts([text for _, text, _ in rows], [label for *_, label in rows])


def clustered(corpus, **options):
    return reprlab.fit("clustered_topics", corpus, init_from=reprlab.fit("tfidf", corpus), **options)


def test_the_planted_themes_come_back_largest_first_with_their_sizes():
    corpus = uneven()
    model, labels = clustered(corpus, count=3), [row[0] for row in corpus.train.labels()]
    table = model.topic_table()
    assert [set(words) for words in model.topics(8)] == [set(words) for words in THEMES.values()]
    everywhere = model.assign([text for split in corpus.splits.values() for text in split.texts])["topic"]
    assert list(table["size"]) == [(everywhere == topic).sum() for topic in range(3)]
    assert list(table["share"]) == pytest.approx([1 / 2, 1 / 3, 1 / 6], abs=0.03)
    assert set(table["name"][2].replace(",", "").split()) <= set(THEMES["tools"])
    assert labels[corpus.train.texts.index(table["documents"][1][0])] == "animals"
    assert reprlab.evaluate(model, corpus, topic_count=3)["test"]["topic_nmi"] > 0.95


def test_new_texts_get_a_topic_or_none_also_after_saving(tmp_path):
    clustered(uneven(), count=3).save(tmp_path / "model")
    assigned = reprlab.load(tmp_path / "model").assign(
        ["otter tiger whale", "drill spade brush", "", "qqq", "old"]
    )
    assert list(assigned["topic"]) == [1, 2, -1, -1, -1] and assigned["name"][3] == "(none)"
    assert assigned["strength"][0] > assigned["strength"][4] > assigned["strength"][3] == 0


def test_finer_topics_nest_in_coarser_ones_as_scipys_tree_says():
    model, texts = clustered(uneven(), count=3, misfit_share=0), uneven().train.texts
    pairs = set(zip(model.assign(texts, count=9)["topic"], model.assign(texts)["topic"], strict=True)) - {
        (-1, -1)
    }
    assert len(pairs) == 9 == len(model.topic_table(count=9))
    centres = np.random.default_rng(0).random((30, 4))
    theirs = fcluster(linkage(centres, "ward"), 7, "maxclust")
    assert adjusted_rand_score(hierarchy.cut(hierarchy.merges(centres), 7), theirs) == 1
    with pytest.raises(reprlab.InputError, match="at most"):
        model.topic_table(count=400)


def test_auto_finds_the_number_of_planted_themes():
    rng = np.random.default_rng(0)
    texts = [" ".join(f"t{n % 8}w{word}" for word in rng.integers(10, size=12)) for n in range(800)]
    assert len(clustered(corpus_from_texts(texts)).topics()) == 8


def test_words_and_phrases_are_spelled_as_the_corpus_spells_them():
    texts = ["wir sagen schließlich λόγος in New York", "heute zeigt der ATM einen exchange rate"] * 40
    model = clustered(corpus_from_texts([f"{text} {n}" for n, text in enumerate(texts)]), count=2)
    shown = ", ".join(model.topic_table()["words"])
    assert (
        all(part in shown for part in ("schließlich", "λόγος", "New York", "ATM")) and "schliess" not in shown
    )
    words = {word for topic in model.topics() for word in topic}
    assert "schließlich" in words and not any(map(str.isdigit, words))


def test_chinese_topics_are_words_and_not_pairs_of_characters():
    texts = ["科学家研究宇宙和行星的轨道", "球员在比赛中获得冠军和奖牌"] * 30
    found = sorted(
        map(set, clustered(corpus_from_texts(texts), count=2).topics()), key=lambda words: "球员" in words
    )
    assert (
        {"科学家", "宇宙", "行星"} <= found[0]
        and {"球员", "比赛", "冠军"} <= found[1]
        and "家研" not in found[0]
    )


@pytest.mark.parametrize("name", ["docnade", "rsm", "ae"])
def test_a_networks_units_are_read_by_their_documents_without_duplicates(name):
    model = reprlab.fit(name, uneven(), hidden=12, epochs=15, batch_size=32, learning_rate=0.01)
    themes = [{theme for theme, words in THEMES.items() if set(top) & set(words)} for top in model.topics(4)]
    assert (
        all(len(found) == 1 for found in themes) and set().union(*themes) == set(THEMES) and len(themes) < 8
    )
    heaviest = np.argsort(-model.topic_weights(), axis=1, kind="stable")[:, :4]
    assert model.topics(4, raw=True) == np.array(model.vocabulary)[heaviest].tolist()


def test_the_held_out_score_is_a_plain_loop_and_cannot_be_gamed():
    texts, schema = uneven().test.texts, Schema("text", [])
    bags, good = [set(text.split()) for text in texts], [words[:4] for words in THEMES.values()]

    def npmi(first, second):
        a, b, both = (
            np.mean([set(pair) <= bag for bag in bags]) for pair in ([first], [second], [first, second])
        )
        return math.log(both / (a * b)) / -math.log(both) if both else 0

    def scores(topics):
        return score_topics(topics, texts, schema, 4)

    expected = np.mean([npmi(*pair) for topic in good for pair in combinations(topic, 2)])
    assert scores(good)["topic_npmi"] == pytest.approx(expected)
    generic, unseen = [["big", "small", "red", "old"]] * 3, [["q1", "q2", "q3", "q4"]] * 3
    for gamed in (generic, unseen, [good[2]] * 3, [topic[:2] for topic in good], [[t[0]] * 4 for t in good]):
        assert scores(gamed)["topic_quality"] < scores(good)["topic_quality"] / 2


def test_a_saved_model_looks_its_typical_documents_up_in_its_corpus(tmp_path):
    model = clustered(uneven(), count=3)
    model.save(tmp_path / "model")
    loaded = reprlab.load(tmp_path / "model")
    assert not any(loaded.topic_table()["documents"])
    assert loaded.topic_table(count=5, corpus=uneven()).equals(model.topic_table(count=5))
    with pytest.raises(reprlab.InputError, match="other texts"):
        loaded.topic_table(corpus=corpus_from_texts(["apple", "pear"]))


def test_rivals_get_the_picker_that_our_topics_get(tmp_path):
    """Each theme's words, behind generic ones that would fill the first places."""
    corpus, rng = uneven(), np.random.default_rng(0)
    texts = [
        f"{text} {' '.join(f'filler{n}' for n in rng.integers(20, size=2))}" for text in corpus.train.texts
    ]
    corpus, lists = (
        corpus_from_texts(texts),
        [[f"filler{n}" for n in range(10)] + own for own in THEMES.values()],
    )
    (tmp_path / "topics.json").write_text(json.dumps(lists))
    imported = reprlab.fit("imported_topics", corpus, source=tmp_path / "topics.json")
    unpicked = score_topics(lists, corpus.test.texts, corpus.schema)["topic_npmi"]
    assert reprlab.evaluate(imported, corpus)["test"]["topic_npmi"] > unpicked + 0.1
    nmf, ours = reprlab.fit("nmf", corpus, hidden=3), clustered(corpus, count=3)
    assert sorted(map(sorted, nmf.topics(8))) == sorted(map(sorted, ours.topics(8)))


def test_completion_is_a_plain_loop_and_no_choice_of_words_moves_it():
    train, endings = Packed.from_lists([[0, 1], [0], [2, 2]]), Packed.from_lists([[0, 2], []])
    found = completion_gains(train, np.array([0, 0, 1]), endings, np.array([0, 1]), 3)
    overall = {0: 3 / 7, 2: 2 / 7}
    own = {0: (2 + overall[0]) / 4, 2: overall[2] / 4}
    assert found[0] == pytest.approx(np.mean([math.log((own[w] + overall[w]) / 2 / overall[w]) for w in own]))
    assert np.isnan(found[1])
    model = clustered(uneven(), count=3)
    before = reprlab.evaluate(model, uneven(), topic_count=3)["test"]
    for topic in model.readout.topics:
        topic.words = ["big", "small", "old"]
    after = reprlab.evaluate(model, uneven(), topic_count=3)["test"]
    assert after["topic_completion"] == before["topic_completion"] > 0.2 and after["topic_npmi"] < 0.1
