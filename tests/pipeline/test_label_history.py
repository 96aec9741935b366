"""The labels that `predict` gives are known again when they come back in the export, or as checks."""

import re

import numpy as np
import pandas as pd
import pytest

import reprlab
from tests.samples import SHARED, THEMES, themed_rows, write_csv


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


@pytest.mark.drill
def test_a_file_unlike_the_corpus_is_routed_once_its_checks_are_answered(desk):
    def live(count, seed):
        """One word of the theme among words that no ticket has had."""
        rng = np.random.default_rng(seed)
        return pd.DataFrame(
            (
                f"s{seed}-{n}",
                f"{rng.choice(THEMES[label])} {' '.join(rng.choice(SHARED, 5))} {seed}x{n}",
                label,
            )
            for n, label in enumerate(rng.choice(list(THEMES), count))
        ).set_axis(["id", "text", "queue"], axis=1)

    def predict(rows, name, *flags):
        rows[["id", "text"]].to_csv(desk.path / "live.csv", index=False)
        printed = desk.run("reprlab", "predict", "best", "live.csv", "-o", name, "--precision", "0.9", *flags)
        return printed, pd.read_excel(desk.path / name, dtype=str, keep_default_na=False)

    (desk.path / "corrections").mkdir()
    desk.change_params(
        corpora={"themes": {"source": "themes.csv", "label": "label", "corrections": "corrections"}}
    )
    for week in (1, 2):
        printed, routed = predict(rows := live(400, week), file := f"corrections/week{week}.xlsx")
        is_checked, is_routed = routed["check"] == "x", routed["label"] != ""
        if week == 1:
            assert "unlike" in printed and "more random checks" in printed and not is_routed.any()
        else:
            assert "checks of live text" in printed and is_checked.sum() == 20 and is_routed.mean() > 0.6
        is_right = routed["guess"] == rows["queue"]
        routed.loc[is_checked & is_right, "accept"] = "x"
        routed.loc[is_checked & ~is_right, "label"] = rows["queue"]
        routed.to_excel(desk.path / file, index=False)
        news = desk.run("reprlab", "repro")
    assert "The live precision is" in news
    printed, routed = predict(live(50, 3), "why.xlsx", "--explain", "--shares")
    assert routed["because"].str.len().all() and routed["similar"].str.contains("[", regex=False).all()
    assert re.search(r"label +rows +share +low +high", printed)
