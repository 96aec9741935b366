import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from reprlab.evaluation.resampling import scores_of
from reprlab.metrics.stability import topic_stability
from reprlab.metrics.uncertainty import LEVEL, Scores, bootstrap_weights, holm, interval

DOCUMENTS, STUDIES = 200, 2000


def scores(per_document):
    return Scores(
        per_document.mean(axis=1), per_document @ bootstrap_weights(DOCUMENTS).T / DOCUMENTS, DOCUMENTS
    )


def called_different(seeds, seed_spread, gap=0.0):
    """The share of simulated studies. Documents differ in difficulty, and suit one model or the other."""
    rng, calls = np.random.default_rng(0), 0
    for _ in range(STUDIES):
        difficulty = rng.normal(0, 1, DOCUMENTS)
        first, second = (
            difficulty
            + rng.normal(shift, 0.3, DOCUMENTS)
            + rng.normal(0, seed_spread, (seeds, 1))
            + rng.normal(0, 0.3, (seeds, DOCUMENTS))
            for shift in (gap, 0)
        )
        calls += interval(scores(first), scores(second)).p < LEVEL
    return calls / STUDIES


@pytest.mark.parametrize(("seeds", "seed_spread"), [(1, 0), (3, 0), (3, 0.03), (3, 0.2), (5, 0.1)])
def test_equal_models_are_called_different_about_one_time_in_twenty(seeds, seed_spread):
    assert 0.03 < called_different(seeds, seed_spread) < 0.07


def test_a_planted_gap_is_found():
    assert called_different(3, 0.03, gap=0.2) > 0.9


def test_with_one_seed_it_is_the_paired_t_test():
    first, second = np.random.default_rng(0).normal([[[0.2]], [[0]]], 1, (2, 1, DOCUMENTS))
    found, peer = interval(scores(first), scores(second)), stats.ttest_rel(first[0], second[0])
    assert (found.low, found.high) == pytest.approx(peer.confidence_interval(), abs=0.015)


def test_a_figure_that_is_not_over_documents_gets_welchs_test_or_none():
    first, second = np.array([0.1, 0.14, 0.19]), np.array([0.05, 0.06, 0.02, 0.04])
    assert interval(Scores(first), Scores(second)).p == pytest.approx(
        stats.ttest_ind(first, second, equal_var=False).pvalue
    )
    assert interval(Scores(first), Scores(second[:1])) is None


def test_a_run_is_not_different_from_itself():
    same = scores(np.random.default_rng(0).random((1, DOCUMENTS)))
    assert interval(same, same).p == 1


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])
    assert holm([]) == []


def test_a_resample_is_the_figure_of_the_drawn_documents():
    gold, guess = np.random.default_rng(0).choice(list("abc"), (2, 40)).tolist()
    table = {
        "labels_topic": [None, *([label] for label in gold)],
        "predicted_topic": [None, *([label] for label in guess)],
    }
    found = scores_of("f1_macro_topic", [0.0], [table])
    drawn = bootstrap_weights(40)[7].astype(int)
    assert found.documents == 40
    assert found.resampled[0, 7] == pytest.approx(
        f1_score(np.repeat(gold, drawn), np.repeat(guess, drawn), average="macro")
    )


def test_stability_matches_topics_in_any_order():
    first, second = [["a", "b"], ["c", "d"]], [["d", "c"], ["a", "x"]]
    assert topic_stability([first, first[::-1]]) == 1
    assert topic_stability([first, second]) == pytest.approx((1 + 1 / 3) / 2)


def accuracy_interval(right, **columns):
    return interval(
        scores_of("accuracy", [np.mean(right)], [{"accuracy": np.array(right, float), **columns}])
    )


def test_copies_do_not_narrow_an_interval():
    right = np.random.default_rng(0).random(100) < 0.7
    alone, copied = (
        accuracy_interval(right),
        accuracy_interval(right.repeat(3), group=np.arange(100).repeat(3)),
    )
    assert (copied.low, copied.high) == pytest.approx((alone.low, alone.high))


@pytest.mark.parametrize("hits", [0, 1, 19, 20])
def test_an_interval_near_a_limit_is_wilsons(hits):
    found, expected = (
        accuracy_interval(np.arange(20) < hits),
        stats.binomtest(hits, 20).proportion_ci(method="wilson"),
    )
    assert 0 <= found.low <= found.value <= found.high <= 1
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=0.02)


def test_an_interval_over_seeds_or_of_a_difference_stays_in_range():
    seeds = interval(scores_of("topic_diversity", [1.0, 0.8], []))
    right, wrong = (
        scores_of("accuracy", [np.mean(r)], [{"accuracy": r}]) for r in ([1.0, 1.0, 0.0], [0.0] * 3)
    )
    assert (seeds.low, seeds.high) == (0, 1) and interval(right, wrong).high == 1
