"""Random checks: when they count, and the live precision that they give."""

import pandas as pd
import pytest
from scipy.stats import binomtest

from reprlab.data import report
from tests.data.labels.desk import Desk


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (found := Desk()).night()
    return found


def week(desk, name, chance, count=40):
    """Every second row is drawn for a check."""
    rows = {"id": [f"{name}{n}" for n in range(count)], "text": [f"apple {name} {n}" for n in range(count)]}
    return desk.predict(pd.DataFrame(rows), ["fruit"] * count, chances=[chance, 0.0] * (count // 2))


def after_a_night(desk):
    desk.night()
    train = desk.corpus.train
    return pd.Series(train.corrected, train.ids), desk.corpus.report["corrections"]["checks"]


def test_checks_count_once_all_are_answered_and_not_if_only_the_mistakes_are(desk):
    routed = week(desk, "a", 0.5)
    routed.loc[[0, 2, 1], "label"] = "tools"
    desk.save("a.xlsx", routed)
    marks, checks = after_a_night(desk)
    assert set(marks[["a0", "a1", "a2"]]) == {"picked"} and checks == {
        "checked": 0,
        "waiting": 18,
        "routed": 0,
    }
    assert "type x under `accept`" in report.render(desk.corpus.report)

    routed.loc[4::2, "accept"] = "x"
    desk.save("a.xlsx", routed)
    marks, checks = after_a_night(desk)
    assert (marks == "checked").sum() == 20 and marks["a1"] == "picked"
    exact = binomtest(18, 20).proportion_ci()
    assert [checks[key] for key in ("precision", "low", "high")] == pytest.approx(
        [0.9, exact.low, exact.high], abs=1e-4
    )
    assert "The live precision is 0.900" in report.render(desk.corpus.report)


def test_a_check_counts_by_the_inverse_of_its_chance(desk):
    desk.save("a.csv", week(desk, "a", 0.1).assign(accept=["x", ""] * 20))
    desk.save("b.csv", week(desk, "b", 0.4).assign(label=["tools", "fruit"] * 20))
    assert after_a_night(desk)[1]["precision"] == pytest.approx(10 / (10 + 2.5))
