"""From a hub's encoder to a first advice, a champion on an MLflow server, and answers over HTTP."""

import pytest
import requests

from pipeline.environment import tool
from tests.models import outside
from tests.pipeline import servers
from tests.pipeline.workspace import Workspace

TEXTS = ["apple pear plum", "zebra otter tiger", ""]


@pytest.mark.drill
def test_a_champion_on_a_server_is_served_with_an_empty_hub_cache(tmp_path):
    runs = {
        "words": {"model": "tfidf", "corpus": "themes"},
        "encoder": {"model": "sentence_encoder", "corpus": "themes", "encoder": "team/tiny"},
    }
    desk = Workspace.create(
        tmp_path / "desk", runs=runs, promotion={"jobs": ["routing"], "runs": ["encoder"]}
    )
    tracking, port = servers.free_ports(2)
    with (
        servers.hub_server(outside.encoder_folder()) as hub,
        servers.mlflow_server(tmp_path / "mlflow", tracking),
    ):
        desk.environment = {
            "MLFLOW_TRACKING_URI": f"http://{servers.HOST}:{tracking}",
            "HF_ENDPOINT": hub,
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "REPRLAB_JOBS": "1",
        }
        printed = desk.run("reprlab", "repro")
        assert printed.index("reprlab predict encoder") < printed.index("Running stage 'train@words'")
        assert "a" * 40 in (desk.path / "artifacts/plans/train/encoder.json").read_text()
        (desk.path / "new.txt").write_text("\n".join(TEXTS[:2]))
        expected = desk.run("reprlab", "predict", "encoder", "new.txt")
        assert desk.run("reprlab", "predict", "models:/themes@champion", "new.txt") == expected
        assert "left alone" in desk.run("reprlab", "gc", "--yes")

        command = tool("mlflow", "models", "serve", "-m", "models:/themes@champion", "--env-manager", "local")
        empty = desk.environment | {"HF_HUB_CACHE": str(tmp_path / "empty")}
        with servers.server(
            [*command, "--host", servers.HOST, "--port", port], tmp_path / "served", port, **empty
        ):
            answer, misspelt, too_high = (
                requests.post(
                    f"http://{servers.HOST}:{port}/invocations",
                    json={"inputs": TEXTS, "params": params},
                    timeout=120,
                )
                for params in ({}, {"precison": 0.9}, {"precision": 0.9999})
            )
    assert (misspelt.status_code, too_high.status_code) == (400, 400)
    assert "'precision'" in misspelt.json()["message"] and "cannot promise" in too_high.json()["message"]
    labels = [row["label"] for row in answer.json()["predictions"]]
    assert labels == [*(line.split()[4] for line in expected.splitlines()[1:3]), ""]
    assert any((tmp_path / "empty").rglob("model.safetensors"))
