"""A champion is replaced by a better model, and never by noise or by its own mistakes."""

import numpy as np
import pandas as pd
import pytest

import reprlab
from reprlab.evaluation import contest
from reprlab.evaluation.contest import Entrant
from reprlab.evaluation.resampling import on_shared_rows
from reprlab.evaluation.settings import EvaluationSettings
from reprlab.routing.predict import route
from tests.samples import noisy_rows


def frame(count, seed):
    return pd.DataFrame(
        [(text, label) for text, (label,) in noisy_rows(count, seed)], columns=["text", "label"]
    )


def entrant(table, **keys):
    corpus = reprlab.read_corpus(table, label="label", **keys)
    router = reprlab.fit("probe", corpus, init_from=reprlab.fit("tfidf", corpus), strengths=[10])
    return Entrant.of(router, corpus), corpus


def verdict(challenger, champion):
    return contest.judge(contest.compare_routers(challenger[0], champion[0], challenger[1]), "f1_macro")


def test_a_router_is_never_scored_on_what_it_has_learned():
    first, later = frame(400, 0), frame(2000, 1)
    champion, challenger = entrant(first), entrant(pd.concat([first, later[:1500]]))
    found, fresh = verdict(challenger, champion), later[1500:]
    for own, score in ((champion, found.champion), (challenger, found.challenger)):
        guesses = own[0].model.predict_proba(fresh["text"]).idxmax(axis=1).to_numpy()
        assert score == pytest.approx((guesses == fresh["label"]).mean(), abs=0.07)
    learned = champion[0].model.predict_proba(first["text"]).idxmax(axis=1) == first["label"]
    assert found.wins and learned.mean() > found.challenger


def test_rows_that_were_corrected_for_the_champions_mistakes_do_not_test_it(tmp_path):
    first, later = frame(600, 0), frame(600, 1)
    champion = entrant(first)
    later[champion[0].model.predict_proba(later["text"]).idxmax(axis=1) != later["label"]].to_csv(
        tmp_path / "c.csv"
    )
    assert (
        verdict(entrant(first, corrections=tmp_path / "c.csv"), champion).rows
        == verdict(champion, champion).rows
    )


def test_refused_rows_test_the_champion_only_if_all_of_a_files_were_labelled(tmp_path):
    first, later = frame(600, 0), frame(600, 1)
    champion = entrant(first)
    routed = route(champion[0].model, list(later["text"]), 0.7, with_guess=True).assign(text=later["text"])
    is_refused, found = routed["reason"] != "", []
    for typed in (is_refused, is_refused & (routed["guess"] != later["label"])):
        routed.assign(label=routed["label"].mask(typed, later["label"])).to_csv(tmp_path / "c.csv")
        found.append(verdict(entrant(first, corrections=tmp_path / "c.csv"), champion).champion)
    assert found[0] != found[1] == verdict(champion, champion).champion


def test_refused_rows_do_not_lift_an_equal_rival():
    """Each router is right as often as its own confidence says, and the champion refuses below 0.6."""
    rng, leads = np.random.default_rng(0), []
    for _ in range(50):
        sureness = rng.beta(3, 1, (2, 6000))
        ours, theirs = rng.random(sureness.shape) < sureness
        is_old = np.arange(6000) < 1000
        is_refused = ~is_old & (sureness[1] < 0.6)
        is_used = contest._with_refused_rows(is_old, is_refused, sureness[1])
        assert is_used.sum() == 1000 and (is_used & is_refused).sum() > 150
        leads.append([ours[own].mean() - theirs[own].mean() for own in (is_used, is_old | is_refused)])
    matched, pooled = np.mean(leads, axis=0)
    assert abs(matched) < 0.008 and pooled > 0.1


def test_a_new_class_from_corrections_wins_and_scrambled_labels_lose(tmp_path):
    first, later = frame(600, 0), frame(600, 1)
    champion = entrant(first)
    later[:60].assign(text=later["text"][:60] + " novel thing here", label="new").to_csv(tmp_path / "new.csv")
    later.assign(label=np.random.default_rng(0).permutation(later["label"])).to_csv(tmp_path / "bad.csv")
    assert verdict(entrant(first, corrections=tmp_path / "new.csv"), champion).wins
    assert verdict(entrant(first, corrections=tmp_path / "bad.csv"), champion).lead < 0


@pytest.mark.parametrize("rows", [39, 400])
def test_of_a_hundred_nights_between_equals_at_most_five_promote(rows):
    rng, promoted = np.random.default_rng(0), 0
    for _ in range(100):
        gold, ease = rng.integers(5, size=rows), rng.random(rows)
        answers = (np.where(rng.random(rows) < ease**0.3, gold, rng.integers(5, size=rows)) for _ in range(2))
        tables = ([{"labels": gold[:, None].tolist(), "predicted": own[:, None].tolist()}] for own in answers)
        promoted += contest.judge(on_shared_rows("f1_macro", *tables), "f1_macro").wins
    assert promoted <= 5


def test_other_jobs_are_judged_on_the_validation_rows_that_are_new_to_the_champion():
    table = frame(1000, 0)
    then, now = (
        reprlab.read_corpus(table, label="label", split_seed=seed, validation_size=0.4) for seed in (0, 1)
    )
    champion = Entrant.of(reprlab.fit("lsa", then, hidden=2), then)
    challenger = Entrant.of(reprlab.fit("lsa", now, hidden=20), now)
    scores = contest.compare_on_validation(challenger, champion, now, "ir_precision", EvaluationSettings())
    assert scores[0].documents == len(set(now.validation.texts) - set(then.train.texts)) < len(now.validation)
    with pytest.raises(reprlab.InputError, match="a test needs 30"):
        verdict(*[entrant(table[:30])] * 2)


def test_a_champion_is_not_marked_down_for_knowing_a_class_that_todays_rows_lack():
    table = frame(1200, 0)
    cut = pd.concat([table, frame(600, 1)]).query("label in ['class 0', 'class 1']")
    found = verdict(entrant(cut.query("index < 600")), entrant(table))
    assert not found.wins and found.champion > found.challenger - 0.05
