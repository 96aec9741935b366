"""An optional run is left out where its encoder cannot be fetched."""

import pytest

from tests.models.hub import serving
from tests.pipeline.workspace import QUICK, Workspace

LINE = "The model hub cannot be reached, so these runs are left out: encoder, router.\n"


@pytest.mark.parametrize("command", ["reprlab", pytest.param("dvc", marks=pytest.mark.drill)])
def test_it_is_left_out_with_its_children_until_the_hub_answers(tmp_path, monkeypatch, command):
    encoder = {"model": "sentence_encoder", "corpus": "themes", "encoder": "team/tiny", "optional": True}
    desk = Workspace.create(
        tmp_path / "desk",
        runs={"tfidf": {"model": "tfidf", "corpus": "themes"}, "encoder": encoder},
        derived_runs={
            "router": {"model": "probe", "corpus": "themes", "prior": "none", "init_from": "encoder"}
        },
        evaluation=QUICK,
    )
    printed = desk.run(command, "repro")
    assert printed.count(LINE) == 1 and "ERROR" not in printed and set(desk.standings()) == {"tfidf"}
    if command == "dvc":
        with serving(tmp_path / "hub", monkeypatch):
            assert LINE not in desk.run(command, "repro")
        assert set(desk.standings()) == {"tfidf", "encoder", "router"}
