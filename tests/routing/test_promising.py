"""The promise on live text: files that are unlike the corpus, checks, corrected rows and single classes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp

import reprlab
from reprlab.data.corpus import ADDED, CHECKED, CORRECTED, REFUSED
from reprlab.metrics import promise, shares
from reprlab.routing import predict
from reprlab.routing.predict import route, route_file
from reprlab.routing.promising import Evidence, make_promise
from tests.models.support import text_corpus

WORDS = [f"w{n}" for n in range(200)]


def traffic(count, seed, clarity=0.7, sizes=(1, 1, 1, 1)):
    """Texts of eight words, of which that share belong to the text's class."""
    rng = np.random.default_rng(seed)
    classes = rng.choice(4, count, p=np.divide(sizes, sum(sizes)))
    own = 4 * rng.integers(10, size=(count, 8)) + classes[:, None]
    words = np.where(rng.random((count, 8)) < clarity, own, rng.integers(200, size=(count, 8)))
    return [(" ".join(WORDS[w] for w in row), [f"c{c}"]) for row, c in zip(words, classes, strict=True)]


def router_of(rows, marked=(), mark=""):
    corpus = text_corpus([*rows, *marked], vocabulary=WORDS)
    corpus.train.table[CORRECTED], corpus.validation.table[CORRECTED] = (
        [""] * len(rows) + [mark] * len(marked),
        [],
    )
    return reprlab.fit("probe", corpus, init_from=reprlab.fit("tfidf", corpus), strengths=[10])


def outcome(router, rows, precision):
    """The real precision and the coverage."""
    labels = route(router, [text for text, _ in rows], precision)["label"]
    right = [label == gold for label, (_, (gold,)) in zip(labels, rows, strict=True) if label]
    return np.mean(right or [np.nan]), len(right) / len(rows)


def texts(rows):
    return [text for text, _ in rows]


def test_the_share_of_strangers_is_the_one_sided_distance_less_its_margin():
    rng = np.random.default_rng(0)
    usual, scores = rng.normal(size=400), np.append(rng.normal(size=100), rng.normal(-4, size=100))
    margin = np.sqrt(np.log(100) / 2 * (1 / 400 + 1 / 200))
    assert promise.stranger_share(scores, usual) == pytest.approx(
        ks_2samp(scores, usual, "greater").statistic - margin
    )
    assert promise.stranger_share(np.append(usual, [-9] * 999), usual) == 0


def test_a_file_unlike_the_corpus_gets_guesses_and_a_sample_but_no_label(caplog):
    router, live = router_of(traffic(600, 0)), texts(traffic(500, 1, 0.15))
    routed = route_file(router, live, 0.9)
    assert set(routed.table["label"]) == {""} and "" not in set(routed.table["guess"])
    assert "unchecked" in set(routed.table["reason"]) and "unlike" in next(routed.columns[0].sentences())
    assert sum(map(bool, routed.draw_checks(live))) == min(routed.checks_needed, 300) >= 100
    assert not any(router.predict(live, precision=0.9)["label"]) and "unlike" in caplog.text


def test_files_from_the_corpuss_source_keep_their_promise_and_get_a_small_sample():
    router = router_of(traffic(600, 0, 0.4))
    files = [texts(traffic(size, size, 0.4)) for size in range(20, 620, 30)]
    routed = [route_file(router, file, 0.9) for file in files]
    assert not any(found.checks_needed for found in routed)
    chances = routed[-1].draw_checks(files[-1])
    assert sum(map(bool, chances)) == 30 and max(chances) == pytest.approx(30 / 590, abs=1e-4)


def test_a_file_of_many_blocks_gets_one_verdict_and_keeps_its_order(monkeypatch):
    router, usual = router_of(traffic(600, 0)), texts(traffic(300, 1))
    expected = route(router, usual, 0.9)
    monkeypatch.setattr(predict, "BLOCK_ROWS", 128)
    assert route(router, usual, 0.9).equals(expected)
    assert set(route(router, usual[:130] + texts(traffic(500, 2, 0.1)), 0.9)["label"]) == {""}


def test_checks_set_a_threshold_that_holds_on_the_rest_of_such_text():
    rows, live = traffic(600, 0), traffic(2000, 1, 0.25)
    found = np.array(
        [outcome(router_of(rows, traffic(200, seed, 0.25), CHECKED), live, 0.85) for seed in range(2, 12)]
    )
    promised = found[found[:, 1] > 0]
    assert len(promised) >= 8 and (promised[:, 0] >= 0.85).mean() >= 0.85 and promised[:, 1].mean() > 0.3
    assert outcome(router_of(rows, traffic(200, 2, 0.25), ADDED), live, 0.85)[1] == 0


def test_the_threshold_rises_when_checks_show_that_the_precision_has_fallen():
    def relabelled(rows):
        """The texts look as before, but people now put those with little of their class elsewhere."""
        counts = [
            sum(int(w[1:]) < 40 and int(w[1:]) % 4 == int(c[1]) for w in text.split()) for text, (c,) in rows
        ]
        return [
            (text, [f"c{n % 4}"] if count < 3 else labels)
            for n, ((text, labels), count) in enumerate(zip(rows, counts, strict=True))
        ]

    rows, live = traffic(2000, 0, 0.45), relabelled(traffic(2000, 1, 0.45))
    before, after = (
        outcome(router_of(rows, relabelled(traffic(n, 2, 0.45)), CHECKED), live, 0.9) for n in (0, 400)
    )
    assert before[0] < 0.9 and after[0] >= 0.9 and 0.3 < after[1] < before[1]


@pytest.mark.parametrize("mark", [ADDED, REFUSED])
def test_corrected_rows_do_not_test_the_promise(mark):
    rows, week, new = traffic(1000, 0, 0.35), traffic(2000, 1, 0.35), traffic(2000, 2, 0.35)
    guesses = route(first := router_of(rows), texts(week), with_guess=True)["guess"]
    mistakes = [row for row, guess in zip(week, guesses, strict=True) if [guess] != row[1]][:100]
    before, as_ordinary = (outcome(router, new, 0.9)[1] for router in (first, router_of(rows, mistakes)))
    # These mistakes are pure noise, which costs any classifier a little.
    assert outcome(router_of(rows, mistakes, mark), new, 0.9)[1] > max(before - 0.05, as_ordinary + 0.05)


def test_a_class_that_falls_short_is_named_though_the_total_holds():
    rows = [
        (text, ["c4"] if labels == ["c3"] and n % 3 == 0 else labels)
        for n, (text, labels) in enumerate(traffic(1500, 0))
    ]
    _, short = route_file(router_of(rows), texts(traffic(50, 1)), 0.85).columns[0].sentences()
    assert "c3 (" in short and "c0" not in short


def test_shares_are_prediction_powered_estimates():
    rng = np.random.default_rng(0)
    tested, gold, new = rng.random((400, 1)), rng.random((400, 1)) < 0.3, rng.random((10**6, 1))
    share, low, high = shares.estimate(tested.mean(axis=0), len(new), shares.summary(tested, gold), 400)
    assert share == pytest.approx(gold.mean()) and (high - low) / 2 == pytest.approx(
        1.96 * (gold - tested).std() / 20, rel=0.02
    )


@pytest.mark.parametrize("sizes", [(8, 4, 2, 1), (2, 4, 2, 7)])
def test_the_intervals_of_shares_hold_also_when_a_class_has_grown(sizes):
    holds = []
    for seed in range(10):
        router, file = router_of(traffic(500, seed, 0.3, (8, 4, 2, 1))), traffic(500, 50 + seed, 0.3, sizes)
        found = route_file(router, texts(file)).columns[0]
        table = replace(found, scores=found.scores[:0]).shares()
        truth = [np.mean([labels == [name] for _, labels in file]) for name in table["label"]]
        holds += list((table["low"] <= truth) & (truth <= table["high"]))
    assert np.mean(holds) >= 0.9


def test_no_shares_are_given_for_a_file_that_nothing_has_tested():
    rows, live = traffic(600, 0), texts(traffic(500, 1, 0.15))
    with pytest.raises(reprlab.InputError, match="answer the checks"):
        route_file(router_of(rows), live).columns[0].shares()
    assert len(route_file(router_of(rows, traffic(150, 2, 0.15), CHECKED), live).columns[0].shares()) == 4


def test_checks_that_are_worse_than_the_corpus_take_its_say_away_though_they_reach_the_precision():
    def evidence(count, wrong):
        confidence, right = np.linspace(1, 0.9, count), np.arange(count) % round(count / wrong) > 0
        answers = np.column_stack([np.zeros(count), confidence, -np.ones(count), right])
        return Evidence(promise.tally(confidence, right), count, confidence, answers)

    found = [
        make_promise("queue", evidence(400, 20), evidence(75, wrong), np.zeros(0), 0.8, 0.9)
        for wrong in (4, 15)
    ]
    assert not found[0].problem and "only 60 of 75 checks" in found[1].problem
    # They keep that say over a file which they cannot speak for.
    corpus = replace(evidence(400, 20), scores=np.linspace(0, 1, 400))
    assert "only 60 of 75" in make_promise("queue", corpus, evidence(75, 15), corpus.scores, 0.8, 0.9).problem


def test_rows_without_a_known_word_do_not_switch_off_refusals():
    rows = traffic(450, 0, 0.5)
    bars = [router_of(rows + [(f"zz{n}", ["c0"]) for n in range(k)]).router.columns[0] for k in (0, 30)]
    assert bars[1].least_familiar == pytest.approx(bars[0].least_familiar, rel=0.2)


def test_with_a_time_only_later_rows_test_the_promise():
    """Each week's incident has a word and a class of its own, which no earlier week can know."""
    weeks = np.arange(600) // 6
    table = pd.DataFrame({"week": weeks, "label": np.random.default_rng(0).choice(list("ab"), 100)[weeks]})
    table["text"] = [
        f"incident{week} " * 3 + text for week, text in zip(weeks, texts(traffic(600, 0)), strict=True)
    ]
    corpora = (
        reprlab.read_corpus(table, label="label", time="week", draw=draw) for draw in ("random", "auto")
    )
    routers = (
        reprlab.fit("probe", c, init_from=reprlab.fit("tfidf", c), strengths=[10]).router for c in corpora
    )
    assert [bool(router.columns[0].promise(0.9).coverage) for router in routers] == [True, False]
