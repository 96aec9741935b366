"""Classes that are paths, and several label columns of which one cannot be promised."""

import numpy as np
import pandas as pd
import pytest

import reprlab
from reprlab.metrics import promise
from reprlab.routing.levels import Levels, are_paths
from reprlab.routing.predict import route, route_file
from tests.samples import themed_rows


def bugs(count, seed):
    """A text tells its product. Only among the fruit does it tell the component too."""
    table = pd.DataFrame(themed_rows(count, seed), columns=["id", "text", "product"])
    parts = np.random.default_rng(seed).choice(["north", "south"], count)
    return table.assign(
        component=parts,
        text=table["text"] + np.where(table["product"] == "fruit", " " + parts.astype(object), ""),
    )


def router_of(table, **keys):
    corpus = reprlab.read_corpus(table, **keys)
    return reprlab.fit("probe", corpus, init_from=reprlab.fit("tfidf", corpus))


def test_the_way_down_follows_the_sums_and_not_the_likeliest_class():
    levels = Levels(["a > x", "b > x", "b > y > 1", "b > y > 2", "c"])
    nodes, confidence = levels.descend(np.array([[0.3, 0.25, 0.2, 0.15, 0.1], [0.1, 0, 0, 0, 0.9]]))
    assert np.array(levels.nodes)[nodes].tolist() == [["b", "b > y", "b > y > 1"], ["c"] * 3]
    np.testing.assert_allclose(confidence, [[0.6, 0.35, 0.2], [0.9] * 3])
    assert not are_paths(["sum > 100", "refund", "age > 18"])


def test_the_way_down_ends_at_a_class_that_has_finer_ones():
    levels = Levels(["a", "a > x", "b > x"])
    nodes, _ = levels.descend(np.array([[0.7, 0.2, 0.1], [0.2, 0.7, 0.1]]))
    assert np.array(levels.nodes)[nodes[:, -1]].tolist() == ["a", "a > x"]


def test_the_tally_of_levels_is_a_plain_loop():
    rng = np.random.default_rng(0)
    confidence, right = -np.sort(-rng.random((50, 3))), -np.sort(-(rng.random((50, 3)) < 0.7).astype(int))
    for threshold, answered, wrong, _ in promise.tally(confidence, right):
        given = [
            flags[row >= threshold][-1]
            for row, flags in zip(confidence, right, strict=True)
            if row[0] >= threshold
        ]
        assert (answered, wrong) == (len(given), given.count(0))


@pytest.mark.parametrize("in_one_column", [False, True])
def test_a_row_gets_the_finest_label_that_is_safe(in_one_column, tmp_path):
    table, new = bugs(600, 0), bugs(300, 1)
    paths = table.assign(path=table["product"] + " > " + table["component"])
    router = router_of(paths, **{"label": "path"} if in_one_column else {"levels": ["product", "component"]})
    router.save(tmp_path / "router")
    labels, gold = (
        route(reprlab.load(tmp_path / "router"), new["text"], 0.95)["label"],
        new["product"] + " > " + new["component"],
    )
    is_fruit = new["product"] == "fruit"
    assert (labels == gold)[is_fruit].mean() > 0.85 and (labels == new["product"])[~is_fruit].mean() > 0.7
    assert ((labels == gold) | (labels == new["product"]))[labels != ""].mean() >= 0.95
    assert all(" > " in label for label in route(router, new["text"])["label"] if label)


def test_levels_are_read_from_the_export_and_from_corrections(tmp_path):
    table = bugs(6, 0).assign(product=["a", "a", "", "b", "b", "b"], component=["x", "", "y", "x", "x", "x"])
    pd.DataFrame({"id": ["d4"], "product": ["a"], "component": ["z"]}).to_csv(
        tmp_path / "one.csv", index=False
    )
    pd.DataFrame({"id": ["d5"], "product > component": ["a > x"]}).to_csv(tmp_path / "two.csv", index=False)
    keys = {"levels": ["product", "component"], "label": "product", "validation_size": 0, "test_size": 0}
    train = reprlab.read_corpus(table, corrections=tmp_path, **keys).train
    assert train.label_columns == ("product > component",)
    assert train.labels() == [["a > x"], ["a"], [], ["b > x"], ["a > z"], ["a > x"]]
    with pytest.raises(reprlab.InputError, match="no column 'team'"):
        reprlab.read_corpus(table, levels=["product", "team"])


def test_a_column_that_cannot_be_promised_does_not_cost_the_others():
    router = router_of(
        bugs(300, 0).assign(coin=np.random.default_rng(5).choice(["a", "b"], 300)), label=["coin", "product"]
    )
    routed = route_file(router, bugs(60, 1)["text"], 0.95)
    assert set(routed.table["label"]) == {""} and (routed.table["label_product"] != "").mean() > 0.8
    assert "cannot promise" in next(routed.columns[0].sentences())
    assert set(routed.shares()["column"]) == {"coin", "product"}
