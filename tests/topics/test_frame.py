"""Themes that last: their numbers and names, new ones, quiet ones, and a person's edits."""

import numpy as np
import pandas as pd
import pytest

from reprlab.topics.frame import Frame, Framing
from tests.topics.survey import survey, themes_of

FIRST = survey(500, 0)


@pytest.fixture(scope="module")
def start():
    return Framing(*themes_of(FIRST)).first_frame(None)


def rerun(start, *tables):
    """The next run's model knows nothing of the last, and has another number of topics."""
    framing = Framing(*themes_of(pd.concat(tables), count=7))
    frame, added = framing.updated(start[0], list(start[1].values()))
    return framing, frame, added, framing.readout(frame, start[1] | added)


def test_a_theme_keeps_its_number_and_name_and_an_ordinary_month_brings_none(start, tmp_path):
    first = Framing(*themes_of(FIRST))
    before = first.readout(*start).assign(first.model, list(FIRST["text"]))
    framing, frame, added, readout = rerun(start, FIRST, survey(150, 1))
    after = readout.assign(framing.model, list(FIRST["text"]))
    assert not added and (after[["topic", "name"]] == before[["topic", "name"]]).all(axis=1).mean() > 0.93
    frame.write(tmp_path / "frame.json")
    assert Frame.read(tmp_path / "frame.json") == frame == framing.updated(frame, [])[0]
    assert "waiting" not in (tmp_path / "frame.json").read_text()


def test_a_new_theme_is_marked_until_further_rows_come(start):
    food = survey(30, 2, ["food"])
    framing, frame, added, readout = rerun(start, FIRST, survey(120, 1), food)
    assert (
        added == {3: "cold food"}
        and (readout.assign(framing.model, list(food["text"]))["topic"] == 3).mean() > 0.85
    )
    assert list(readout.table(3, None).query("new")["topic"]) == [3]
    assert (
        not rerun((frame, start[1] | added), FIRST, survey(120, 1), food, survey(50, 3))[3]
        .table(3, None)["new"]
        .any()
    )


def test_a_theme_that_has_gone_quiet_stays_and_others_outlive_their_first_rows(start):
    frame, months = start[0], [FIRST, *(survey(300, seed, ["waiting", "staff"]) for seed in (1, 2, 3))]
    for month in (1, 2, 3):
        _, frame, _, readout = rerun((frame, start[1]), *months[month - 1 : month + 1])
    sizes = readout.table(3, None).set_index("name")["size"]
    assert sizes["car park"] == 0 and min(sizes["kind nurses"], sizes["long waiting time"]) > 250


def test_equal_names_merge_and_a_theme_without_one_is_dropped(start):
    framing, numbers = Framing(*themes_of(FIRST)), {name: number for number, name in start[1].items()}
    names = {numbers["kind nurses"]: "Visit", numbers["long waiting time"]: "Visit"}
    assigned = framing.readout(start[0], names).assign(framing.model, list(FIRST["text"]))
    assert np.mean(assigned["name"] == np.where(FIRST["theme"] == "parking", "(none)", "Visit")) > 0.95
    assert set(assigned["topic"]) == {min(names), -1}
