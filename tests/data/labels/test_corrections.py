"""What a person has said goes into the corpus, and what only a model has said does not."""

import pandas as pd
import pytest

import reprlab
from reprlab.data import report
from reprlab.data.documents import Documents
from reprlab.data.new_rows import NewRows
from reprlab.data.writing import write_tables
from reprlab.routing import audit
from reprlab.routing.offering import stamped_audit
from tests.samples import themed_rows, write_csv

ROWS = themed_rows(120)


@pytest.fixture
def export(tmp_path):
    return write_csv(tmp_path / "export.csv", ROWS, ("id", "text", "queue"))


def corrected(export, *files, **keys):
    corpus = reprlab.read_corpus(export, label="queue", corrections=list(files), **keys)
    changed = {
        text: (mark, *labels)
        for split in corpus.splits.values()
        for text, labels, mark in zip(split.texts, split.labels(), split.corrected, strict=True)
        if mark
    }
    return corpus, changed


def table(path, header, *rows):
    path.parent.mkdir(exist_ok=True)
    write_tables({"rows": pd.DataFrame(rows, columns=header.split())}, path)
    return path


@pytest.fixture(scope="module")
def router(tmp_path_factory):
    corpus = reprlab.read_corpus(pd.DataFrame(ROWS, columns=["id", "text", "queue"]), label="queue")
    reprlab.fit("probe", corpus, init_from=reprlab.fit("tfidf", corpus)).save(
        folder := tmp_path_factory.mktemp("router")
    )
    return folder


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl", ".parquet"])
@pytest.mark.parametrize("has_label", [False, True])
@pytest.mark.parametrize("has_stamp", [True, False])
def test_of_what_predict_wrote_only_typed_changed_and_accepted_labels_count(
    cli, router, export, tmp_path, suffix, has_label, has_stamp
):
    texts = ["apple pear one", "apple pear two", "apple pear three", "qqq", "www"]
    pd.DataFrame({"text": texts} | ({"label": "urgent"} if has_label else {})).to_csv("new.csv", index=False)
    cli("predict", router, "new.csv", "-o", file := tmp_path / f"routed{suffix}")
    assert corrected(export, file)[1] == {}
    routed, ours = NewRows.read(file).table, "predicted_label" if has_label else "label"
    routed.loc[0, ours], routed.loc[1, "accept"], routed.loc[3, ours] = " TOOLS", "X", "animals"
    write_tables({"rows": routed if has_stamp else routed.drop(columns="reprlab")}, file)
    corpus, changed = corrected(export, file)
    assert changed == {
        texts[0]: ("picked", "tools"),
        texts[1]: ("picked", "fruit"),
        "qqq": ("added", "animals"),
    }
    assert "add 3. 0 agree with the corpus, and 2 are left out" in report.render(corpus.report)


@pytest.mark.parametrize("has_stamp", [True, False])
def test_a_guess_of_suggest_counts_only_if_it_is_accepted(cli, router, export, tmp_path, has_stamp):
    (tmp_path / "new.txt").write_text("apple one\napple two\napple three")
    cli("suggest", router, "new.txt", "-o", file := tmp_path / "next.csv")
    picks = pd.read_csv(file, dtype=str).sort_values("id").drop(columns=[] if has_stamp else "reprlab")
    picks.assign(accept=["", "yes", ""], label=["", "", "tools"]).to_csv(file, index=False)
    assert corrected(export, file)[1] == {"apple two": ("added", "fruit"), "apple three": ("added", "tools")}
    picks.assign(accept="perhaps").to_csv(file, index=False)
    with pytest.raises(reprlab.InputError, match="row 2: accept holds 'perhaps'"):
        corrected(export, file)


@pytest.mark.parametrize("name", ["audit.xlsx", "audit.csv"])
def test_an_audit_changes_only_the_rows_that_were_edited_on_any_sheet(tmp_path, name):
    rows = [
        (*row[:2], "tools" if place in (0, 3, 6) else row[2]) for place, row in enumerate(themed_rows(300))
    ]
    export = write_csv(tmp_path / "export.csv", rows, ("id", "text", "queue"))
    corpus = reprlab.read_corpus(export, label="queue")
    tables = {
        name: stamped_audit(name, found)
        for name, found in audit.audit(reprlab.fit("tfidf", corpus), corpus).items()
    }
    errors, outliers = (tables[key].reset_index(drop=True) for key in ("label errors", "outliers"))
    assert len(errors) == 3
    errors.loc[0, "accept"], errors.loc[1, "label"], outliers.loc[0, "label"] = "x", "animals", "other"
    write_tables(tables | {"label errors": errors, "outliers": outliers}, tmp_path / "back" / name)
    corpus, changed = corrected(export, tmp_path / "back")
    assert changed == {
        errors["text"][0]: ("relabelled", "fruit"),
        errors["text"][1]: ("relabelled", "animals"),
        outliers["text"][0]: ("relabelled", "other"),
    }
    assert "check their spelling: other" in report.render(corpus.report)


def test_the_later_file_wins_a_conflict_which_the_report_names(export, tmp_path):
    before = export.read_bytes()
    table(tmp_path / "weeks/week9.xlsx", "id label", ("d0", "tools"), ("d1", "animals"), ("nobody", "tools"))
    table(tmp_path / "weeks/week10.csv", "text queue", (ROWS[0][1], "animals"))
    corpus, changed = corrected(export, tmp_path / "weeks")
    said = report.render(corpus.report)
    assert changed == {ROWS[0][1]: ("relabelled", "animals")} and export.read_bytes() == before
    assert (
        "id d0: tools (weeks/week9.xlsx, sheet 'rows', row 2), then animals (weeks/week10.csv, row 2)" in said
    )
    assert "1 agree with the corpus" in said and "1 corrections have no text" in said
    documents = Documents.read(export).corrected_as(corpus)
    assert documents.cells[0] == {"queue": "animals"} and len(documents.ids) == len(ROWS)


def test_added_rows_train_and_move_no_held_out_row(export, tmp_path):
    rows = [(f"word{n} word{n + 1}", "tools") for n in range(200)]
    before, after = (
        corrected(export, *files)[0] for files in ([], [table(tmp_path / "a.csv", "text queue", *rows)])
    )
    assert (after.validation.ids, after.test.ids) == (before.validation.ids, before.test.ids)
    assert len(after.train) == len(before.train) + 200


def test_a_corpus_without_labels_gets_them_and_keeps_its_columns(tmp_path):
    rows = [(id_, "about", text, "2024-01-01", id_) for id_, text, _ in ROWS]
    export = table(tmp_path / "export.csv", "id subject body day thread", *rows)
    file = table(
        tmp_path / "c.csv", "subject body label", ("about", ROWS[0][1], "a | b"), ("new", "text", "a")
    )
    keys = {"text": ["subject", "body"], "time": "day", "group": "thread", "label_separator": "|"}
    corpus = reprlab.read_corpus(export, corrections=file, **keys)
    assert sorted(own for split in corpus.splits.values() for own in split.labels() if own) == [
        ["a"],
        ["a", "b"],
    ]


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("words queue", "no column 'text'"),
        ("text note", "needs the column 'queue'"),
    ],
)
def test_a_table_that_cannot_be_understood_is_refused(export, tmp_path, header, cause):
    with pytest.raises(reprlab.InputError, match=cause):
        corrected(export, table(tmp_path / "c.csv", header, ("apple", "fruit")))


def test_an_audit_of_an_earlier_release_counts_by_its_column_was(export, tmp_path):
    header, rows = "split id text label nearness was", [("train", *ROWS[0][:2], "tools", 0.1, "fruit")]
    assert corrected(export, table(tmp_path / "a.csv", header, *rows))[1] == {
        ROWS[0][1]: ("relabelled", "tools")
    }
    with pytest.raises(reprlab.InputError, match="this audit lacks the column"):
        corrected(export, table(tmp_path / "a.csv", header[:-4], rows[0][:-1]))
