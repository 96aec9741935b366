"""Turn the original files of public data sets into forms that the readers take.

Each function gets the fetched originals by name, and the path to write a file or folder at.
"""

import csv
import gzip
import io
import json
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from zipfile import ZipFile

Originals = Mapping[str, Path]
SHORTEST_PARAGRAPH, SHORTEST_STORY = 30, 20


def as_it_is(originals: Originals, target: Path) -> None:
    """Copy the one original."""
    (original,) = originals.values()
    shutil.copyfile(original, target)


def gzipped(originals: Originals, target: Path) -> None:
    """Compress the one original."""
    (original,) = originals.values()
    with original.open("rb") as source, gzip.GzipFile(target, "wb", compresslevel=1, mtime=0) as packed:
        shutil.copyfileobj(source, packed)


def reuters(originals: Originals, target: Path) -> None:
    """Write NLTK's Reuters corpus as JSON Lines of `id`, `split`, `labels` and `text`."""
    with ZipFile(originals["zip"]) as archive:
        rows = [
            {
                "id": name,
                "split": "test" if name.startswith("test/") else "train",
                "labels": labels,
                "text": archive.read(f"reuters/{name}").decode("latin-1"),
            }
            for name, *labels in map(str.split, archive.read("reuters/cats.txt").decode().splitlines())
        ]
    _write(target, "".join(json.dumps(row) + "\n" for row in rows))


def headlines(originals: Originals, target: Path) -> None:
    """Write a table in which each Reuters story's first line is the query for the rest."""
    import pandas as pd

    stories = pd.read_json(originals["reuters"], lines=True)
    parts = stories.text.str.strip().str.partition("\n")
    table = stories[["id", "split"]].assign(headline=parts[0].str.strip(), body=parts[2].str.split())
    table = table[table.body.str.len() >= SHORTEST_STORY].assign(body=lambda rows: rows.body.str.join(" "))
    # A story that ran twice would put a test answer into training.
    table = table.drop_duplicates("headline", keep=False).drop_duplicates("body", keep=False)
    _write(target, _table([table.columns, *table.to_numpy()]))


def state_union(originals: Originals, target: Path) -> None:
    """Write the long paragraphs of NLTK's State of the Union addresses, each with its year."""
    rows = [["year", "text"]]
    with ZipFile(originals["zip"]) as archive:
        for name in sorted(archive.namelist()):
            if year := re.fullmatch(r"state_union/(\d{4})-.*\.txt", name):
                lines = archive.read(name).decode("latin-1").split("\n")
                rows += ([year[1], line.strip()] for line in lines if len(line.split()) >= SHORTEST_PARAGRAPH)
    _write(target, _table(rows, lineterminator="\r\n"))


def cranfield(originals: Originals, target: Path) -> None:
    """Write the Cranfield collection in BEIR's layout. Its judgements number the queries by their order."""
    documents, queries, judgements = (
        originals[key].read_text(encoding="utf-8") for key in ("documents", "queries", "judgements")
    )
    pairs = zip(_tagged("docno", documents), _tagged("text", documents), strict=True)
    texts = {number: text for number, text in pairs if text}
    judged = (line.split() for line in judgements.splitlines() if line.strip())
    _write_beir(
        target,
        texts,
        {str(number): text for number, text in enumerate(_tagged("title", queries), 1)},
        [(query, number) for query, _, number, grade in judged if int(grade) > 0 and number in texts],
    )


def squad(originals: Originals, target: Path) -> None:
    """Write a file in SQuAD's format in BEIR's layout. A question's answer is its paragraph."""
    articles = json.loads(originals["json"].read_bytes())["data"]
    paragraphs = {
        f"a{a}p{p}": paragraph
        for a, article in enumerate(articles)
        for p, paragraph in enumerate(article["paragraphs"])
    }
    asked = [(name, question) for name, paragraph in paragraphs.items() for question in paragraph["qas"]]
    _write_beir(
        target,
        {name: paragraph["context"] for name, paragraph in paragraphs.items()},
        {question["id"]: question["question"] for _, question in asked},
        [(question["id"], name) for name, question in asked],
    )


def intents(originals: Originals, target: Path) -> None:
    """Write a table of `text` and `label` for each pair of originals `PART/seq.in` and `PART/label`."""
    lines = {name: path.read_text(encoding="utf-8").splitlines() for name, path in originals.items()}
    for part in {name.partition("/")[0] for name in originals}:
        rows = zip(lines[f"{part}/seq.in"], lines[f"{part}/label"], strict=True)
        _write(target / f"{part}.csv", _table([("text", "label"), *rows]))


def few_labels(originals: Originals, target: Path) -> None:
    """Write the training rows of `intents` with none, five a class and all of their labels.

    The rows that lose their label stay as unlabelled text. `classes.txt` names the classes.
    """

    def rows(part: str) -> list[list[str]]:
        with (originals["intents"] / f"{part}.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.reader(file))[1:]

    train, tables = rows("train"), {"test": rows("test"), "train_all": rows("train") + rows("valid")}
    for count, labelled in ((0, []), (5, rows("train_5"))):
        known = {text for text, _ in labelled}
        tables[f"train_{count}"] = labelled + [[text, ""] for text, _ in train if text not in known]
    for name, table in tables.items():
        _write(target / f"{name}.csv", _table([("text", "label"), *table]))
    _write(target / "classes.txt", "".join(f"{label}\n" for label in sorted({label for _, label in train})))


def _tagged(tag: str, markup: str) -> list[str]:
    """Return the text inside each `tag`, on one line. These files are not well-formed XML."""
    return [" ".join(text.split()) for text in re.findall(rf"(?is)<{tag}>(.*?)</{tag}>", markup)]


def _write_beir(
    folder: Path, documents: Mapping[str, str], queries: Mapping[str, str], answers: Iterable[tuple[str, str]]
) -> None:
    files = {
        "corpus": [{"_id": name, "title": "", "text": text} for name, text in documents.items()],
        "queries": [{"_id": name, "text": text} for name, text in queries.items()],
    }
    for name, rows in files.items():
        _write(folder / f"{name}.jsonl", "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
    judgements = [("query-id", "corpus-id", "score"), *((*pair, "1") for pair in answers)]
    _write(folder / "qrels/test.tsv", "".join("\t".join(row) + "\n" for row in judgements))


def _table(rows: Iterable[Sequence[str]], lineterminator: str = "\n") -> str:
    csv.writer(stream := io.StringIO(), lineterminator=lineterminator).writerows(rows)
    return stream.getvalue()


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(text.encode(), mtime=0) if path.suffix == ".gz" else text.encode())
