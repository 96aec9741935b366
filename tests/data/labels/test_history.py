"""A row is its id, its text is today's, and the newest word of a person is its label."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reprlab
from reprlab.data import report
from reprlab.data.labels.history import History, timestamp
from stages.workspace import HERE
from tests.data.labels.desk import TICKETS, Desk, read_table
from tests.samples import write_csv

NEW = pd.DataFrame({"id": ["n1", "n2"], "text": ["apple one", "zebra two"]})


def relabelled(table, **labels):
    return table.assign(queue=table["id"].map(labels).fillna(table["queue"]))


def test_another_sheet_of_our_workbook_says_nothing():
    desk = Desk(TICKETS.assign(id=[str(n) for n in range(1, 31)]))
    agents = pd.DataFrame({"id": [1, 2, 3], "name": ["a", "b", "c"], "queue": "tools"})
    desk.save("week1.xlsx", desk.predict(NEW, ["fruit", "animals"]), Agents=agents)
    assert desk.changes() == {}


def test_our_labels_stay_unconfirmed_when_predict_reads_its_own_output():
    desk = Desk(TICKETS.rename(columns={"queue": "label"}), label="label")
    twice = desk.predict(desk.predict(NEW, ["fruit", "animals"]), ["fruit", "tools"])
    desk.save("week1.csv", twice)
    assert desk.changes() == {}
    desk.save("week1.csv", twice.assign(label=["tools", "animals"]))
    assert desk.changes() == {"n1": "tools"}


def test_her_own_table_with_columns_like_ours_counts_whole():
    desk = Desk(TICKETS.rename(columns={"queue": "label"}), label="label")
    desk.save("mine.csv", NEW.assign(label=["fruit", "tools"], confidence="high", reason=["", "phoned"]))
    assert desk.changes() == {"n1": "fruit", "n2": "tools"}


@pytest.mark.parametrize("is_ours", [True, False])
def test_an_id_that_a_spreadsheet_took_for_a_number_finds_its_row(is_ours):
    desk = Desk(TICKETS.assign(id=[f"{n:06}" for n in range(700, 730)]))
    row = desk.table[["id", "text"]][:1]
    desk.save("week1.xlsx", (desk.predict(row, ["fruit"]) if is_ours else row).assign(id=700, label="tools"))
    assert desk.changes() == {"000700": "tools"}


def test_a_class_that_a_spreadsheet_took_for_a_number_is_the_accepted_one_or_is_asked_about():
    desk = Desk(TICKETS.assign(queue=["1.1", "1.10", "007"] * 10))
    routed = desk.predict(NEW, ["1.10", "1.10"])
    desk.save("week1.xlsx", routed.assign(label=[1.1, 7], guess=1.1, accept=["x", ""]))
    assert desk.changes() == {"n1": "1.10", "n2": "007"}
    desk.save("week1.xlsx", desk.predict(NEW, ["007", ""], ["007", "007"]).assign(label=[7, 1.1]))
    with pytest.raises(
        reprlab.InputError, match=r"row 3: the number 1.1 may stand for the class 1.1 or 1.10"
    ):
        desk.night()


@pytest.mark.parametrize("columns", [["id", "text"], ["text"]])
def test_a_corrected_ticket_has_todays_text_and_leaves_with_the_export(columns):
    secret = TICKETS.assign(text=["apple card 4111", *TICKETS["text"][1:]])
    desk = Desk(secret)
    desk.save("week1.csv", secret[:1][columns].assign(queue="tools"))
    assert desk.changes() == {"d0": "tools"}
    desk.export(secret.replace("apple card 4111", "apple card ****"))
    assert desk.changes() == {"d0": "tools"} and "4111" not in str(desk.corpus.train.texts)
    desk.export(secret[1:])
    assert desk.changes() == {} and "1 corrected rows have left" in report.render(desk.corpus.report)


def test_a_new_ticket_with_an_old_text_is_one_more_row():
    export = TICKETS.assign(id=[f"SUP-{n}" for n in range(1, 31)])
    desk = Desk(export.assign(text=["see attachment"] * 2 + list(export["text"][2:])))
    desk.save("week1.csv", {"id": ["SUP-900"], "text": "see attachment", "queue": "tools"})
    assert desk.changes() == {"SUP-900": "tools"}


def test_a_file_that_numbers_its_own_rows_relabels_none_of_the_exports():
    desk = Desk(TICKETS.assign(id=[str(n) for n in range(1, 31)]))
    desk.save("mine.csv", {"id": [1, 2, 3], "text": ["one x", "two y", "three z"], "queue": "tools"})
    assert len(changes := desk.changes()) == 3 and all(id_.startswith("corrected-") for id_ in changes)


def test_typed_labels_are_split_as_the_corpus_splits_them():
    export = TICKETS.assign(queue=["shipping", "billing", "Orders|Shipping"] * 10)
    desk = Desk(export, label_separator="#")
    new = pd.DataFrame({"id": list("abcd"), "text": ["w x", "x y", "y z", "z w"]})
    typed = ["shipping#billing", "Orders|Shipping", "shipping|billing", "Orders|Shipping | billing"]
    desk.save("week1.csv", desk.predict(new, [""] * 4, ["billing"] * 4).assign(label=typed))
    desk.night()
    assert list(map(sorted, desk.corpus.train.labels()[30:])) == [
        ["billing", "shipping"],
        ["Orders|Shipping"],
        ["billing", "shipping"],
        ["Orders|Shipping", "billing"],
    ]


@pytest.mark.parametrize("has_night_between", [True, False])
@pytest.mark.parametrize("names", [("week52", "week1"), ("monday", "friday")])
def test_the_newer_file_wins_whatever_it_is_called(names, has_night_between):
    desk = Desk()
    older = desk.save(f"{names[0]}.csv", {"id": ["d0"], "queue": "tools"})
    if has_night_between:
        desk.night()
    desk.save(f"{names[1]}.csv", {"id": ["d0"], "queue": "animals"})
    assert desk.changes() == {"d0": "animals"}
    desk.save("saved again.xlsx", read_table(older))
    older.unlink()
    assert desk.changes() == {"d0": "animals"}


def test_a_later_label_in_the_export_wins_over_a_correction():
    desk = Desk()
    desk.save("week1.csv", {"id": ["d0"], "queue": "tools"})
    desk.night()
    desk.export(relabelled(TICKETS, d0="animals"))
    assert desk.changes() == {}


def test_corrections_follow_a_queue_that_is_renamed_and_lose_one_that_is_retired():
    desk = Desk()
    desk.save(
        "week1.csv", {"id": ["d0", "d2", "n1"], "text": ["", "", "new"], "queue": ["tools", "fruit", "tools"]}
    )
    desk.night()
    desk.export(renamed := TICKETS.replace("tools", "hardware"))
    assert desk.changes() == {"d0": "hardware", "d2": "fruit", "n1": "hardware"}
    HERE.state().mkdir()
    record = {"format_version": 1, "corpora": {"desk": {"retired": ["hardware"]}}}
    HERE.state("exports.json").write_text(json.dumps(record))
    desk.export(renamed.query("queue != 'hardware'"))
    assert "hardware" not in desk.night().values() and "tools" not in desk.night().values()


def test_stray_files_are_left_out_and_named_and_none_of_these_is_no_misspelling():
    desk = Desk()
    desk.save("week1.csv", NEW.assign(queue="None of these"))
    for name in ("A1B2C3D4.tmp", "notes.txt", "week1.xlsx:Zone.Identifier"):
        Path("corrections", name).write_text("no table")
    assert set(desk.changes().values()) == {"None of these"}
    said = report.render(desk.corpus.report)
    assert (
        "A1B2C3D4.tmp, corrections/notes.txt, corrections/week1.xlsx:Zone" in said and "spelling" not in said
    )


@pytest.mark.parametrize("columns", [["id", "text"], ["text"]])
def test_a_label_of_ours_that_comes_back_counts_only_once_a_person_has_changed_or_accepted_it(columns):
    desk, new = Desk(), pd.DataFrame({"id": list("abcd"), "text": ["w x", "x y", "y z", "z w"]})
    desk.night()
    routed = desk.predict(new[columns], ["fruit", "fruit", "fruit", ""], ["fruit"] * 4)
    desk.export(pd.concat([TICKETS, new.assign(queue=["fruit", "Fruit", "tools", "fruit"])]))
    assert desk.changes() == {"a": "", "b": ""} and "2 rows of the export" in report.render(
        desk.corpus.report
    )
    assert desk.corpus.train.corrected[30:33] == ["unconfirmed", "unconfirmed", "picked"]
    desk.save("week1.csv", routed.assign(accept=["x", "", "", ""]))
    assert desk.changes() == {"b": ""}


def test_labels_that_a_model_gives_to_rows_with_labels_change_no_byte_of_the_corpus():
    desk = Desk(corrections=[])
    before = desk.night()
    desk.predict(TICKETS[["id", "text"]], list(TICKETS["queue"]))
    assert (
        desk.night() == before and desk.corpus.report == reprlab.read_corpus("export.csv", **desk.keys).report
    )


def test_the_history_says_who_and_when_holds_no_text_and_alone_settles_the_order(tmp_path):
    desk = Desk()
    desk.night()
    desk.save("z.csv", desk.predict(NEW, ["fruit", "animals"]).assign(label=["tools", "animals"]))
    desk.night()
    desk.save("a.csv", NEW[:1].assign(queue="animals"))
    labels, path = desk.night(), HERE.label_history("desk")
    entries = [entry for entry in History.read(path).entries if entry.row == "n1"]
    assert [(e.by, *e.labels) for e in entries] == [
        ("model", "fruit"),
        ("person", "tools"),
        ("person", "animals"),
    ]
    assert (
        sorted(entry.seen for entry in entries) == [entry.seen for entry in entries]
        and "apple" not in path.read_text()
    )
    copy = shutil.copytree("corrections", tmp_path / "copy/corrections", copy_function=shutil.copyfile)
    clone = reprlab.read_corpus("export.csv", history=path, **desk.keys | {"corrections": copy})
    assert clone.train.labels() == desk.corpus.train.labels() and labels["n1"] == "animals"


def test_a_forgotten_row_stays_out_though_her_files_have_it():
    desk = Desk()
    desk.save("week1.csv", pd.concat([NEW, TICKETS[:1][["text"]]]).assign(queue="tools"))
    with desk.updating() as history:
        history.forget(["d0", "n1"], timestamp())
    assert set(TICKETS["id"]) ^ set(desk.night()) == {"d0", "n2"}


@pytest.mark.parametrize(
    ("content", "cause"), [("id,text\n", "line 1"), ('{"format_version": 99}', "later release")]
)
def test_a_history_that_cannot_be_read_is_refused(content, cause, tmp_path):
    (tmp_path / "history.jsonl").write_text(content)
    with pytest.raises(reprlab.InputError, match=cause):
        reprlab.read_corpus(write_csv(tmp_path / "a.csv"), history=tmp_path / "history.jsonl")


class PlainDesk:
    """What the desk should hold, kept as a list of who said what."""

    def __init__(self):
        # By id: today's text and label in the export, and each word of a person with where it stands.
        self.export = {id_: [text, queue] for id_, text, queue in TICKETS.to_numpy()}
        self.words = {id_: [("export", queue)] for id_, (_, queue) in self.export.items()}
        self.added, self.deleted = {}, set()

    def say(self, id_, source, label):
        others = [word for word in self.words.get(id_, []) if word[0] != source]
        self.words[id_] = others + [(source, label)] * bool(label)

    def rows(self):
        added = {
            id_: text for id_, text in self.added.items() if self.words.get(id_) and id_ not in self.deleted
        }
        texts = added | {id_: text for id_, (text, _) in self.export.items()}
        return {id_: (text, (self.words.get(id_) or [("", "")])[-1][1]) for id_, text in texts.items()}


@pytest.mark.parametrize("seed", range(12))
def test_random_weeks_end_as_in_a_plain_model_where_the_newest_person_wins(seed):
    rng, desk, plain = np.random.default_rng(seed), Desk(), PlainDesk()
    # By a number that renaming does not change: each file's path and its table.
    files, given, classes = {}, {}, ["fruit", "animals", "tools"]
    desk.night()

    def pick(options):
        return list(options)[rng.integers(len(options))]

    for night in range(25):
        action, changeable = rng.integers(8), list(plain.export)[9:]
        if action == 0:  # new tickets are routed
            new = pd.DataFrame(
                {"id": [f"{night:02}{n}" for n in range(3)], "text": [f"w{night} x{n}" for n in range(3)]}
            )
            routed = desk.predict(new, labels := [pick(classes), pick(classes), ""], [*labels[:2], "tools"])
            files[night] = desk.save(f"{rng.integers(10**6)}.csv", routed), routed
            plain.added |= dict(new.to_numpy().tolist())
            given |= dict(zip(new["id"], labels, strict=True))
        elif action == 1 and given:  # one reaches the export, with our label or another
            label = pick([ours := given.pop(id_ := pick(given)), ours, pick(classes)])
            plain.export[id_] = [plain.added[id_], label]
            plain.say(id_, "export", label * (label != ours))
        elif action == 2:
            id_ = pick(changeable)
            plain.export[id_][1] = label = pick([c for c in classes if c != plain.export[id_][1]])
            plain.say(id_, "export", label)
        elif action == 3:  # a ticket is redacted, and another deleted
            plain.export[pick(changeable)][0] += " redacted"
            plain.deleted.add(id_ := pick(changeable))
            del plain.export[id_]
        elif action == 4:  # she writes a table of her own
            table = pd.DataFrame({"id": [id_ := pick(changeable)], "queue": [label := pick(classes)]})
            files[night] = desk.save(f"{rng.integers(10**6)}.xlsx", table), table
            plain.say(id_, night, label)
        elif action in (5, 6) and files:  # she edits a cell
            path, table = files[number := pick(files)]
            row, column = rng.integers(len(table)), "label" if "label" in table else "queue"
            wrote = table["guess"][row] * (not table["reason"][row]) if "guess" in table else ""
            table.loc[row, column] = label = pick([c for c in classes if c != table[column][row]])
            desk.save(path.name, table)
            plain.say(table["id"][row], number, label * (label != wrote))
        elif files:  # she saves a file under another name, and the spreadsheet takes its ids for numbers
            path, table = files[number := pick(files)]
            path.unlink()
            saved = table.assign(
                id=[int(id_) if id_.isdecimal() and "guess" in table else id_ for id_ in table["id"]]
            )
            files[number] = desk.save(f"{rng.integers(10**6)}{pick(['.csv', '.xlsx'])}", saved), table
        desk.export(pd.DataFrame([(id_, *row) for id_, row in plain.export.items()], columns=TICKETS.columns))
        labels, train = desk.night(), desk.corpus.train
        assert {
            id_: (text, labels[id_]) for id_, text in zip(train.ids, train.texts, strict=True)
        } == plain.rows()
