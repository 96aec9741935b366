"""A cut export replaces no model, and a class that is retired on purpose is given by none."""

import json

from reprlab.files import read_json
from tests.samples import themed_rows, write_csv

MODELS = ("best", "models:/themes@champion")
WITHOUT_TOOLS = [row for row in themed_rows() if row[2] != "tools"]


def labels_given(desk):
    """Return what `best` and the champion make of a text about tools."""
    printed = (desk.run("reprlab", "predict", model, "new.txt", "--json") for model in MODELS)
    rows = (json.loads(text.partition("\n]")[0] + "]")[0] for text in printed)
    return [row["label"] or row["runner_up"] for row in rows]


def test_a_cut_export_holds_the_run_until_the_data_is_back_or_the_loss_is_accepted(desk):
    write_csv(desk.path / "themes.csv", WITHOUT_TOOLS)
    for command in ("reprlab", "dvc"):
        printed = desk.run(command, "repro", succeeds=False)
        assert "160 rows, and had 240" in printed and "tools (0 of 80 rows left)" in printed
    assert "on hold" in read_json(desk.path / ".reprlab/news.json")["failed"][0]
    assert labels_given(desk) == ["tools", "tools"]

    write_csv(desk.path / "themes.csv")
    assert desk.repro() == set() and not read_json(desk.path / ".reprlab/news.json")["failed"]

    write_csv(desk.path / "themes.csv", WITHOUT_TOOLS)
    assert "gives classes that are retired: tools" in desk.run(
        "reprlab", "run", "--accept"
    )  # through Prefect
    assert "tools" not in labels_given(desk)


def test_no_champion_gives_a_class_that_the_label_map_drops(desk):
    corpora = {"themes": {"source": "themes.csv", "label": "label", "label_map": {"tools": None}}}
    desk.change_params(corpora=corpora)
    assert "is the new champion" in desk.run("reprlab", "repro") and "tools" not in labels_given(desk)
