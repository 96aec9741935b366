"""An export that was cut is told from one that has moved on."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from reprlab.data.losses import find_losses
from reprlab.data.readers.rows import Rows


def tickets(count, seed=0, classes=77):
    """Queues of very different sizes, in the order of arrival."""
    rng = np.random.default_rng(seed)
    shares = 1 / np.arange(3, classes + 3)
    labels = [f"queue {n}" for n in rng.choice(classes, count, p=shares / shares.sum())]
    return pd.DataFrame({"text": [f"ticket {seed} {n}" for n in range(count)], "label": labels})


def losses(before, now, **more):
    def rows(table):
        columns = {"text": list(table["text"]), "label:label": [[label] for label in table["label"]]}
        return Rows(splits=["train"] * len(table), columns=columns)

    return find_losses(rows(before), rows(now), **more)


@pytest.mark.parametrize("lost", [0.05, 0.1, 0.3, 0.7])
def test_a_cut_export_that_is_sorted_by_queue_names_the_queues(lost):
    whole = tickets(1500).sort_values("label")
    cut = whole[: round(1500 * (1 - lost))]
    found = losses(whole, cut)
    large = {name for name, size in whole["label"].value_counts().items() if size >= 5}
    assert found and large - set(cut["label"]) <= set(found.classes["label"])


@pytest.mark.parametrize(("lost", "is_held"), [(0.02, False), (0.15, True), (0.7, True)])
def test_a_cut_export_in_the_order_of_time_lacks_rows(lost, is_held):
    whole = tickets(1500)
    assert losses(whole, whole[: round(1500 * (1 - lost))]).lacks_rows == is_held


@pytest.mark.parametrize("step", [20, 200, 750, 1500])
def test_a_window_that_rolls_forward_loses_nothing(step):
    rng, stream = np.random.default_rng(step), tickets(1500 + 25 * step)
    starts, ends = (edge + np.cumsum(rng.poisson(step, 21)) for edge in (0, 1500))
    nights = [stream[start:end] for start, end in zip(starts, ends, strict=True)]
    assert not any(losses(before, now) for before, now in pairwise(nights))


def test_a_queue_that_vanishes_from_a_rolling_window_is_missing():
    stream = tickets(1600)
    now = stream[100:]
    assert list(losses(stream[:1500], now[now["label"] != "queue 9"]).classes["label"]) == ["queue 9"]


def test_a_fall_that_is_usual_is_no_loss():
    whole = tickets(1500, classes=3)
    assert losses(whole, whole[:1200]) and not losses(whole, whole[:1200], usual_fall=0.2)


def test_a_weekend_shrinks_a_short_window_by_no_more_than_a_weekday_brought():
    stream = tickets(1000, classes=3)
    assert not losses(stream[:900], stream[300:930], busy_night=300)
    assert losses(stream[:900], stream[600:930], busy_night=300)
    assert losses(stream[:900], stream[:600], busy_night=300)


def test_a_renamed_queue_is_no_loss_but_queues_that_all_become_one_are():
    whole = tickets(1500, classes=5)
    assert not losses(whole, whole.replace({"queue 2": "fax"}))
    assert len(losses(whole, whole.assign(label="unassigned")).classes["label"]) == 5
