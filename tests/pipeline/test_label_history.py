"""The labels that `predict` gives are known again when they come back in the export."""

import reprlab
from tests.samples import themed_rows, write_csv


def test_a_label_of_ours_in_the_export_is_no_label_here_or_in_a_clone(desk, tmp_path):
    new = [(f"n{number}", text, label) for number, (_, text, label) in enumerate(themed_rows(9, seed=5))]
    write_csv(desk.path / "new.csv", [row[:2] for row in new], ("id", "text"))
    desk.run("reprlab", "predict", "best", "new.csv", "--json")
    assert desk.repro() == set()
    write_csv(desk.path / "themes.csv", [*themed_rows(), *new[1:], (*new[0][:2], "tools")])
    assert "8 rows of the export have the very label" in desk.run("dvc", "repro")
    train = reprlab.Corpus.load(desk.path / "artifacts/corpora/themes").train
    labels = dict(zip(train.ids, train.labels(), strict=True))
    assert [labels[id_] for id_, *_ in new] == [["tools"], *[[]] * 8]

    desk.run("git", "add", "--force", "themes.csv")
    desk.commit()
    clone = desk.clone(tmp_path / "clone")
    clone.run("dvc", "repro", "tokenize")
    assert clone.hashes("artifacts/corpora", "label_history") == desk.hashes(
        "artifacts/corpora", "label_history"
    )
