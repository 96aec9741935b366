import csv

from pipeline.report import tables
from pipeline.report.exports import latex


def test_exports_keep_names_as_text():
    figures = {
        "accuracy": {
            "validation": 0.5,
            "test": -0.25,
            "low": -0.5,
            "high": 0.0,
            "standing": "",
            "best": "a_b",
        }
    }
    entry = {"run": "a_b", "corpus": "c", "model": "=cmd.py:A", "seeds": [0], "figures": figures}
    entries = [entry | {"uses_labels": False, "likelihood_kind": "", "ranked_by": "accuracy"}]
    (row,) = csv.DictReader(tables.summary_csv(entries).splitlines())
    assert (row["model"], row["test"]) == ("'=cmd.py:A", "-0.25")
    assert r"a\_b & $-0.250{\scriptstyle\,\pm0.250}$" in latex(entries)
    figures["accuracy"] |= {"standing": "best", "high": -0.2}
    assert r"$\mathbf{-0.250}_{-0.250}^{+0.050}$" in latex(entries)
    figures["accuracy"] |= {"standing": "", "high": 0.0}
    assert "| a_b | -0.250 ±0.250 |" in tables.markdown(entries)


def test_a_runs_note_names_its_mixture():
    entry = {"corpus": "c", "seeds": [0], "uses_labels": False, "likelihood_kind": "exact"}
    assert tables.note(entry) == "exact"
    assert tables.note(entry | {"likelihood_mixture": "3 masks"}) == "exact, mixture of 3 masks"
