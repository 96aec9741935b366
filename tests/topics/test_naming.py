"""Names, non-answers, several themes of one answer, and quotes."""

import numpy as np
import pandas as pd
import pytest

from reprlab.data.non_answers import is_non_answer
from reprlab.topics.group import Group, quoted_rows
from reprlab.topics.naming import Phrases, distinct_names
from tests.topics.survey import PHRASES, sentence, survey, themes_of


@pytest.fixture(scope="module")
def model():
    idle = pd.DataFrame({"text": ["Left blank by patient"] * 300 + ["Nothing.", "n/a", "Don't know"] * 9})
    return themes_of(pd.concat([survey(400, 0), idle]))[0]


def test_a_name_is_a_phrase_of_its_texts_and_idle_rows_shape_no_theme(model):
    table = model.topic_table()
    assert set(table["name"]) == {"long waiting time", "kind nurses", "car park"}
    assert model.readout.unassigned["(repeated)"] == 300 and model.readout.unassigned["(non-answer)"] == 27
    assert table["size"].sum() + model.readout.unassigned.get("(none)", 0) == 400
    assert "blank" not in " ".join(table["words"])
    assert list(model.assign(["left blank by patient!", "No comment", ""])["name"]) == [
        "(repeated)",
        *["(non-answer)"] * 2,
    ]


@pytest.mark.parametrize(
    "text",
    [
        "No parking",
        "Nothing was explained",
        "Everything",
        "not clean",
        "I can't get through",
        "They don't answer",
    ],
)
def test_a_short_complaint_is_an_answer(text):
    assert not is_non_answer(text)


def test_each_sentence_brings_its_own_theme(model):
    rng = np.random.default_rng(1)
    assigned = model.assign([f"{sentence('staff', rng)} {sentence('parking', rng)}" for _ in range(30)])
    both = [
        set(cell.split(" | ")) == {PHRASES["staff"][0], PHRASES["parking"][0]} for cell in assigned["themes"]
    ]
    assert np.mean(both) > 0.8 and all(
        cell.startswith(name) for name, cell in assigned.query("topic >= 0")[["name", "themes"]].to_numpy()
    )
    assert not model.assign(list(survey(50, 2)["text"]))["themes"].str.contains("|", regex=False).any()


def test_a_phrase_needs_three_rows_that_are_no_copies_and_must_stand_alone():
    texts = [
        "Ada Quill paid late",
        "Ada Quill paid late",
        "Ada Quill called",
        *(f"fee when using the {n}" for n in "abc"),
    ]
    phrases = Phrases(texts, np.array([0, 0, 1, 2, 3, 4]))
    penalties = dict(zip(phrases.phrases, phrases.penalties, strict=True))
    assert (
        set(penalties) == {"fee", "using", "fee when using"}
        and penalties["fee when using"] > penalties["fee"]
    )


def test_no_two_names_are_alike_and_none_is_blank():
    offered = [["waiting time"], ["the waiting times", "long wait"], [], []]
    names = distinct_names([Group(1, [], {}, [], names=found) for found in offered])
    assert names[:2] == ["waiting time", "long wait"] and len(set(names)) == 4 and all(names)


def test_quotes_are_long_and_unlike_each_other():
    long = "we waited for five hours before anyone came to see us"
    texts = [
        "slow",
        long,
        f"{long} today",
        "the queue went out of the door and round the corner",
        *["x"] * 5,
        *"abcdef",
    ]
    assert quoted_rows(np.arange(len(texts)), texts) == [1, 3, 0]
