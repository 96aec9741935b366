"""The report on a file's themes: its counts, and which differences it calls real."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact, ttest_ind

import reprlab
from reprlab.topics import differences
from reprlab.topics.differences import Grouping
from tests.topics.survey import survey, themes_of


def planted(count=900):
    """Parking grows in June. Waiting is a matter of the clinic, and gets low stars."""
    table, rng = survey(count, 1), np.random.default_rng(0)
    is_late = (table["theme"] == "parking") & (rng.random(count) < 0.4)
    months = np.where(is_late, 6, rng.integers(1, 7, count))
    services = np.where(
        (table["theme"] == "waiting") & (rng.random(count) < 0.6),
        "Clinic",
        rng.choice(["Clinic", "Ward", "Home"], count),
    )
    stars = rng.integers(3, 6, count) - 2 * (table["theme"] == "waiting")
    return table.assign(Date=[f"2024-{month:02}-15" for month in months], service=services, stars=stars)


@pytest.fixture(scope="module")
def model():
    return themes_of(survey(400, 0))[0]


def test_planted_differences_are_real_and_the_counts_are_the_rows(model, tmp_path):
    report = reprlab.theme_report(model, table := planted(), by="service", tone="stars")
    for claim in (
        "“car park” has grown",
        "“long waiting time” is more common in Clinic",
        "“long waiting time” has a lower stars",
    ):
        assert any(finding.startswith(claim) for finding in report.findings)
    rows, themes = table.join(report.rows), report.themes.set_index("name")
    assert themes["size"].to_dict() == rows.query("topic >= 0")["name"].value_counts().to_dict()
    mentions = rows[rows["themes"].str.contains("car park")]
    assert themes["tone"]["car park"] == pytest.approx(mentions["stars"].mean(), abs=0.006)
    report.save(tmp_path / "themes.xlsx")
    by_service = pd.read_excel(tmp_path / "themes.xlsx", "by service").query("name == 'car park'")
    assert dict(by_service[["label", "rows"]].to_numpy()) == mentions["service"].value_counts().to_dict()


def test_shuffled_columns_seldom_show_a_difference(model):
    table, alarms = planted(300), 0
    for seed in range(40):
        columns = table[["Date", "service", "stars"]].sample(frac=1, random_state=seed).reset_index(drop=True)
        alarms += bool(
            reprlab.theme_report(model, table[["text"]].join(columns), by="service", tone="stars").findings
        )
    assert alarms <= 3


def test_the_tests_are_fishers_and_students():
    rng = np.random.default_rng(0)
    touched, inside, ratings = rng.random((200, 1)) < 0.3, np.arange(200) < 80, rng.normal(size=200)
    counts = pd.crosstab(inside, touched[:, 0])
    expected = 2 * min(fisher_exact(counts, side).pvalue for side in ("less", "greater"))
    assert differences.share_test(touched, inside, ~inside)[2] == pytest.approx(min(1, expected))
    assert differences.rating_test(touched, ratings)[2] == pytest.approx(
        ttest_ind(ratings[touched[:, 0]], ratings[~touched[:, 0]]).pvalue
    )


def test_periods_and_ratings_as_people_type_them():
    assert Grouping.by_period(["2024-01-31", "", "2024-03-01"]).names == ["2024-01", "2024-02", "2024-03"]
    assert Grouping.by_period(["2023-12-31", "2025-01-01"]).names[::5] == ["2023-Q4", "2025-Q1"]
    found = differences.ratings_in([5, "4,5", " 2 - Poor", "", "Don't know", "3/5"], "stars")
    np.testing.assert_array_equal(found, [5, 4.5, 2, np.nan, np.nan, 3])
    with pytest.raises(reprlab.InputError, match="hold no number"):
        differences.ratings_in(["Good", "Poor", "2024-01-31"], "stars")


def test_dates_that_cannot_be_read_stop_the_report_only_if_they_were_asked_for(model):
    table = survey(40, 1).assign(date=["31/01/2024", "01/31/2024"] * 20)
    assert "orders are mixed" in reprlab.theme_report(model, table).notes[0]
    with pytest.raises(reprlab.InputError, match="orders are mixed"):
        reprlab.theme_report(model, table, time="date")


def test_long_headers_a_placeholder_date_and_two_groups(model, tmp_path):
    table, asked = planted(), [f"How satisfied were you with the {what}?" for what in ("food", "staff")]
    table = table.assign(
        **dict.fromkeys(asked, np.where(table["theme"] == "staff", "yes", "no")),
        **{"Date of birth": "1950-01-01"},
    )
    table.loc[0, "Date"] = "1900-01-01"
    table.to_excel(tmp_path / "in.xlsx", index=False)
    for source in (table, tmp_path / "in.xlsx"):
        (report := reprlab.theme_report(model, source, by=asked)).save(tmp_path / "out.xlsx")
        titles = pd.ExcelFile(tmp_path / "out.xlsx").sheet_names
        assert len(set(titles)) == 6 and max(map(len, titles)) <= 31
    assert len(report.groupings["over time"].names) == 6 and "1 rows are in no period" in report.notes[-1]
    assert report.breakdown(f"by {asked[0]}").query("name == 'kind nurses'")["real"].all()
