"""The train stage."""

from filelock import FileLock

from reprlab.files import read_json


def test_a_second_training_of_one_run_leaves_the_firsts_checkpoints_alone(workspace):
    folder = (
        workspace.path
        / ".reprlab/training"
        / read_json(workspace.path / "artifacts/lineage/nade.json")["fingerprint"]
    )
    folder.mkdir(parents=True)
    (folder / "phase1").write_text("the first one's")
    before = workspace.hashes("artifacts/models")
    with FileLock(folder.with_suffix(".lock")):
        workspace.run("reprlab", "stage", "train", "nade")
    assert (folder / "phase1").read_text() == "the first one's" and workspace.hashes(
        "artifacts/models"
    ) == before
