"""Commands answer from the last good models, whatever the pipeline is doing."""

import shutil

from tests.pipeline.workspace import CHAIN, read_until
from tests.samples import themed_rows, write_csv


def test_best_answers_while_a_retrain_is_under_way_and_after_it_was_killed(workspace):
    def answers():
        commands = (("predict", "best", "new.txt"), ("search", "best", "apple"), ("topics", "nade"))
        return [workspace.run("reprlab", *command) for command in commands]

    (workspace.path / "new.txt").write_text("apple pear\nzebra")
    before, endless = answers(), CHAIN["derived_runs"]["nade"] | {"epochs": 10**7, "patience": None}
    write_csv(workspace.path / "themes.csv", themed_rows(300, seed=3))
    workspace.change_params(
        derived_runs={"nade": endless, "later": CHAIN["derived_runs"]["nade"] | {"prior": "nade"}}
    )
    with workspace.running("reprlab", "repro") as process:
        workspace.forks = True
        read_until(process, "Running stage 'train_derived@nade'")
        assert answers() == before
        process.kill()
    shutil.rmtree(workspace.path / "artifacts/corpora")
    assert answers() == before
    assert "has not been trained yet" in workspace.run("reprlab", "topics", "later", succeeds=False)
