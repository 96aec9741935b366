"""A folder with an export and corrections, whose history is kept as a workspace keeps it."""

import os
from itertools import count

import pandas as pd

import reprlab
from pipeline import label_history
from reprlab.data.corpus_options import CorpusOptions
from reprlab.data.labels.history import History
from reprlab.data.new_rows import NewRows
from reprlab.data.writing import write_tables
from reprlab.routing.offering import Offering, with_stamps
from stages.workspace import HERE
from tests.samples import themed_rows

TICKETS = pd.DataFrame(themed_rows(30), columns=["id", "text", "queue"])
_SECONDS = count(1_700_000_000)


def read_table(path):
    readers = {".csv": pd.read_csv, ".xlsx": pd.read_excel}
    return readers[path.suffix](path, dtype=str, keep_default_na=False)


class Desk:
    """Works in the current folder."""

    def __init__(self, export=TICKETS, **keys):
        self.keys = {
            "label": "queue",
            "corrections": "corrections",
            "validation_size": 0,
            "test_size": 0,
        } | keys
        (HERE.root / "corrections").mkdir()
        self.export(export)

    def export(self, table):
        self.table = table.reset_index(drop=True)
        table.to_csv("export.csv", index=False)

    def save(self, name, table, **more_sheets):
        """Save a file of corrections, later than any before."""
        write_tables({"rows": pd.DataFrame(table), **more_sheets}, path := HERE.root / "corrections" / name)
        os.utime(path, (second := next(_SECONDS), second))
        return path

    def predict(self, table, labels, guesses=None, chances=()):
        """Return `table` as `predict` gives it back if its model says these `labels`, and note those."""
        rows = NewRows(pd.DataFrame(table), list(table["text"]))
        reasons = ["" if label else "unsure" for label in labels]
        routed = pd.DataFrame({"label": labels, "reason": reasons, "guess": guesses or labels})
        offering = Offering(rows, "model", [self.keys["label"]], "id", self.keys.get("label_separator"))
        stamps = offering.predicted(routed, chances)
        History(offering.entries(stamps)).write(HERE.given_labels("desk") / f"{stamps[0].batch}.jsonl")
        return rows.beside(with_stamps(routed.assign(accept=""), stamps), "predicted")

    def updating(self):
        options = CorpusOptions.parse({"source": "export.csv", **self.keys}, "")
        return label_history.updating("desk", {"options": options.model_dump(mode="json"), "files": {}})

    def night(self):
        """Return each row's labels, joined by bars, under its id."""
        with self.updating():
            pass
        self.corpus = reprlab.read_corpus("export.csv", history=HERE.label_history("desk"), **self.keys)
        return {
            id_: "|".join(sorted(labels))
            for split in self.corpus.splits.values()
            for id_, labels in zip(split.ids, split.labels(), strict=True)
        }

    def changes(self):
        """Like `night`, for the rows whose label is not the export's."""
        exported = dict(zip(self.table["id"], self.table[self.keys["label"]], strict=True))
        return {id_: label for id_, label in self.night().items() if exported.get(id_) != label}
