"""Random checks: when they count, and the live precision that they give."""

import pandas as pd
import pytest
from scipy.stats import binomtest

from reprlab.data import report
from tests.data.labels.desk import TICKETS, Desk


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


def live(count=20, **columns):
    rows = {"id": [f"n{n}" for n in range(count)], "text": [f"zz yy live{n}" for n in range(count)]}
    return pd.DataFrame(rows | columns)


@pytest.mark.parametrize(
    "rows",
    [
        live(id=list(TICKETS["id"][:20])),
        live(queue="inbox"),
        live(queue="fruit"),
        pd.concat([live()] * 2)[["text"]],
    ],
    ids=["its own numbering", "a placeholder", "the same label", "repeats without ids"],
)
def test_answered_checks_count_whatever_else_the_file_has(desk, rows):
    rest = len(rows) - 10
    routed = desk.predict(rows, ["fruit"] * len(rows), chances=[0.0] * rest + [0.5] * 10)
    desk.save("a.csv", routed.assign(accept=[""] * rest + ["x"] * 10))
    checks = after_a_night(desk)[1]
    assert (checks["checked"], checks["precision"]) == (10, 1)


def test_the_output_that_was_answered_is_scored_until_it_is_withdrawn(desk):
    first, _ = (desk.predict(live(), [label] * 20, chances=[0.5] * 20) for label in ("fruit", "tools"))
    desk.export(pd.concat([TICKETS, live(queue="")]))
    saved = desk.save("a.csv", first.assign(accept="x"))
    assert after_a_night(desk)[1]["precision"] == 1
    saved.unlink()
    assert after_a_night(desk)[1] == {"checked": 0, "waiting": 20, "routed": 0}


def test_an_accepted_shorter_path_is_right_and_is_no_new_class(desk):
    desk.export(TICKETS.assign(queue=["A > x", "A > y", "B > x"] * 10))
    desk.night()
    desk.save("a.csv", desk.predict(live(), ["A"] * 20, ["A > x"] * 20, [0.5] * 20).assign(accept="x"))
    assert after_a_night(desk)[1]["precision"] == 1
    assert ["A"] not in desk.corpus.train.labels()
