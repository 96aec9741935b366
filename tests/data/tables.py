"""The same rows written in every table format, and a corpus read back as plain values."""

import csv
import io
import json

import reprlab

HEADER = ("id", "text", "label")
ROWS = [
    ("a", "Ripe apple, sweet mango", "fruit"),
    ("b", 'A "wild" zebra; a café', "big animals"),
    ("c", "Hammer\nand\tnails", "tools"),
]
EXPECTED = [(id_, text, [label]) for id_, text, label in ROWS]
FORMATS = ["csv", "tsv", "jsonl", "json", "parquet", "xlsx"]


def delimited(rows, separator=",", **dialect):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator="\n", **dialect).writerows(rows)
    return stream.getvalue()


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def tree(folder, files):
    for name, content in files.items():
        put(folder / name, content)
    return folder


def write_table(path, rows=ROWS, header=HEADER):
    records = [dict(zip(header, row, strict=True)) for row in rows]
    path.parent.mkdir(parents=True, exist_ok=True)
    match path.suffix:
        case ".jsonl":
            put(path, "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))
        case ".json":
            put(path, json.dumps(records, indent=1))
        case ".parquet":
            import pyarrow as pa
            import pyarrow.parquet as pq

            pq.write_table(pa.Table.from_pylist(records), path)
        case ".xlsx":
            write_workbook(path, {"Sheet": [header, *rows]})
        case suffix:
            put(path, delimited([header, *rows], "\t" if suffix == ".tsv" else ","))
    return path


def write_workbook(path, sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def read(source, **keys):
    """With no split drawn, so rows stay in the file's order."""
    return reprlab.read_corpus(source, **{"validation_size": 0, "test_size": 0, "min_count": 1, **keys})


def rows_of(split):
    return list(zip(split.ids, split.texts, split.labels(), strict=True))


def words_of(corpus, split="train"):
    return [[corpus.vocabulary[word] for word in words] for words in corpus.splits[split].documents]
