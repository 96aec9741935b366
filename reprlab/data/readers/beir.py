"""BEIR's layout: corpus.jsonl, queries.jsonl, and a file of judgements per split under qrels/."""

from collections.abc import Iterator
from typing import Any

from reprlab.data.cells import Wanted, cell_text, joined_fields
from reprlab.data.readers.delimited import read_delimited
from reprlab.data.readers.formats import Document
from reprlab.data.readers.streams import Input
from reprlab.data.readers.tables import read_json_lines
from reprlab.data.splits import SPLIT_NAMES
from reprlab.errors import InputError


def read_beir(folder: Input) -> Iterator[Document]:
    """Yield a row for each judgement, and then a training row for each document that has none."""
    judged = sorted(path for path in folder.path.glob("qrels/*.tsv") if path.stem.lower() in SPLIT_NAMES)
    if not judged or not all((folder.path / name).is_file() for name in ("corpus.jsonl", "queries.jsonl")):
        raise InputError(
            f"{folder}: format: beir needs corpus.jsonl, queries.jsonl, and train.tsv, dev.tsv or test.tsv "
            "in a folder called qrels."
        )
    documents, queries = _texts(folder, "corpus.jsonl"), _texts(folder, "queries.jsonl")
    unjudged = dict(documents)
    for file in map(folder.below, judged):
        for number, row in read_delimited(file, Wanted(("query-id", "corpus-id", "score"), ()), "\t"):
            where = f"{file}, row {number}"
            query, document = (cell_text(row[key], where) for key in ("query-id", "corpus-id"))
            for id_, known, name in ((query, queries, "queries"), (document, documents, "corpus")):
                if id_ not in known:
                    raise InputError(f"{where}: {name}.jsonl has no _id {id_!r:.60}.")
            unjudged.pop(document, None)
            extras: dict[str, Any] = {"query": queries[query], "grade": row["score"]}
            yield Document(where, documents[document], {}, document, file.path.stem, None, extras)
    for id_, text in unjudged.items():
        yield Document(f"{folder}, document {id_}", text, {}, id_, "train", None, {"query": "", "grade": 0})


def _texts(folder: Input, name: str) -> dict[str, str]:
    """Return each text by its id. If any has a title, that is the first field of all."""
    file, rows = folder.below(folder.path / name), {}
    for number, row in read_json_lines(file, Wanted(("_id", "text"), ("title",))):
        where = f"{file}, row {number}"
        if (id_ := cell_text(row.get("_id"), where)) in rows:
            raise InputError(f"{where}: an earlier row has the _id {id_!r:.60} too.")
        rows[id_] = [cell_text(row.get(key), where) for key in ("title", "text")]
    first = 0 if any(title for title, _ in rows.values()) else 1
    return {id_: joined_fields(fields[first:]) for id_, fields in rows.items()}
