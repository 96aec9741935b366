"""The `search` command on files."""

import json
import sys
from pathlib import Path

import pytest

from pipeline.main import main


@pytest.mark.parametrize("header", ["id,query", "query_id,text", "ticket,query"])
def test_hits_have_the_ids_of_their_queries(cli, saved, header):
    Path("queries.csv").write_text(f"{header}\n007,apple\nb,zebra\n")
    Path("new.csv").write_text("ticket,text\nx,apple\ny,zebra\n")
    hits = json.loads(cli("search", saved, "queries.csv", "new.csv", "--queries", "--id", "ticket", "--json"))
    assert [(hit["query_id"], hit["id"]) for hit in hits] == [("007", "x"), ("b", "y")]


def test_a_filter_that_no_row_passes_is_named_as_the_cause(cli, saved, monkeypatch, capsys):
    Path("new.csv").write_text("text,queue\napple,cards\n")
    monkeypatch.setattr(
        sys, "argv", ["reprlab", "search", str(saved), "apple", "new.csv", "--where", "queue=x"]
    )
    with pytest.raises(SystemExit):
        main()
    assert "No document has queue=x." in capsys.readouterr().err
