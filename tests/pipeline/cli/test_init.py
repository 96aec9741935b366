import json
import subprocess
from pathlib import Path

import pytest

from stages.planning.params import parse_params, read_yaml
from tests.models import outside
from tests.samples import themed_rows, write_csv


def params_of(folder):
    return parse_params(read_yaml(Path(folder, "params.yaml")))


@pytest.mark.parametrize("column", ["Body", "no", "007", "a: b", "#1"])
def test_a_column_name_reaches_params_as_text(cli, column):
    write_csv(Path("My tickets.v2.csv"), header=("id", column, "queue"))
    printed = cli("init", "work", "--corpus", "My tickets.v2.csv", "--text", column, "--label", "queue")
    assert "queue: 3 classes" in printed
    corpus = params_of("work").corpora["my_tickets"]
    assert (corpus.text, corpus.source["all"].path) == (column, "../My tickets.v2.csv")


def test_a_larger_corpus_gets_fewer_passes_in_larger_batches(cli):
    for name, rows in (("small", 100), ("large", 30_000)):
        cli("init", name, "--corpus", write_csv(Path(f"{name}.csv"), themed_rows(rows)))
    small, large = (params_of(name).runs["docnade"].options for name in ("small", "large"))
    assert small.epochs > large.epochs and small.batch_size < large.batch_size


@pytest.mark.parametrize(("words", "limit"), [(10, None), (100, 150), (300, 100)])
def test_the_learning_curve_of_long_documents_is_drawn_from_fewer_of_them(cli, words, limit):
    rows = [
        (" ".join(f"w{(row + step) % 500}" for step in range(words)), split)
        for row, split in enumerate(["train"] * 200 + ["validation"] * 200 + ["test"] * 10)
    ]
    path = write_csv(Path("long.csv"), rows, header=("text", "split"))
    cli("init", "work", "--corpus", path, "--split", "split")
    params = read_yaml(Path("work/params.yaml"))
    assert params["runs"]["docnade"].get("validation_limit") == limit
    assert params["derived_runs"]["docnadee"].get("validation_limit") == limit


def test_a_mistake_leaves_nothing_and_nothing_is_overwritten(cli):
    write_csv(Path("a.csv"))
    assert "Did you mean 'label'" in cli("init", "work", "--corpus", "a.csv", "--label", "lable", code=2)
    assert "needs --corpus" in cli("init", "work", "--text", "body", code=2)
    assert not Path("work").exists()
    Path(".gitignore").write_text("mine")
    cli("init", ".", "--corpus", "a.csv")
    assert Path(".gitignore").read_text().startswith("mine\n/artifacts/\n")
    assert "already has params.yaml" in cli("init", ".", code=2)


def test_a_workspace_joins_a_repository_unless_that_ignores_it(cli):
    subprocess.run(["git", "init", "--quiet"], check=True)
    Path(".gitignore").write_text("scratch/\n")
    for folder in ("inside", "scratch/ignored"):
        cli("init", folder)
    assert not Path("inside/.git").exists() and Path("scratch/ignored/.git").exists()
    for folder in ("inside", "scratch/ignored"):
        assert b"train@docnade" in subprocess.check_output(["dvc", "stage", "list"], cwd=folder)


def test_inspect_reports_on_a_file_and_on_the_workspace(cli):
    rows = [*themed_rows(30), ("blank", " ", "fruit"), ("stop", "the of", "fruit")]
    write_csv(Path("a.csv"), rows)
    report = json.loads(cli("inspect", "a.csv", "--label", "label", "--json"))
    assert report["dropped"]["blank text"]["examples"] == ["a.csv, row 32 (id blank)"]
    assert sum(split["no_known_words"]["count"] for split in report["splits"].values()) == 1
    cli("init", ".", "--corpus", "a.csv", "--label", "label")
    assert json.loads(cli("inspect", "--json")) == {"a": report}
    assert "Dropped 1 for blank text" in cli("inspect", "a")


def test_the_field_has_an_encoder_if_one_can_be_had_and_says_so_if_not(cli):
    write_csv(Path("a.csv"))
    printed = cli("init", "offline", "--corpus", "a.csv", "--label", "label")
    assert "no sentence encoder" in printed and "should take roughly" in printed
    assert {"ngrams", "fusion", "adapted", "topics"} < set(runs := params_of("offline").runs)
    assert "sentence_encoder" not in runs and [view["model"] for view in runs["fusion"].options.views] == [
        "ngrams"
    ]
    cli("init", ".", "--corpus", "a.csv", "--encoder", outside.encoder_folder())
    runs = params_of(".").runs
    assert (
        runs["fusion"].preset.model.inner_models(runs["fusion"].options)[0][1]
        == runs["sentence_encoder"].options
    )


def test_stop_words_are_kept_where_validation_needs_them(cli):
    rows = [
        (id_, f"{asking} {text}", asking)
        for (id_, text, _), asking in zip(themed_rows(), ["who", "where"] * 120, strict=True)
    ]
    assert "Stop words are kept" in cli(
        "init", ".", "--corpus", write_csv(Path("a.csv"), rows), "--label", "label"
    )
    assert params_of(".").corpora["a"].stop_words is None
