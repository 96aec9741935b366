"""Search and routing on documents that are given form letters, pasted errors, a footer or HTML.

`search` prints nDCG at 10 for a collection's own queries, and for queries about the text that was added.
`routing` prints accuracy on banking77. Both use only the public interface, so they run on any release.
"""

import argparse
import html
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import reprlab
from benchmarks.corpora import labelled_rows
from reprlab import cache
from reprlab.metrics.relevance import ranking_quality

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
# Each shared text, with queries that ask for the rows which hold it.
LETTERS = {
    "I hereby cancel my subscription at the earliest possible date, and ask you to confirm the "
    "cancellation to me in writing.": ["cancel my subscription", "confirm cancellation in writing"],
    "Under the data protection regulation I request a copy of all personal data that you hold about me, "
    "within one month of this letter.": ["copy of personal data", "data protection request"],
    "I object to the announced price increase, and will pay the higher monthly instalment only under "
    "reservation of all my rights.": ["object to price increase", "higher monthly instalment"],
}
ERRORS = {
    "The payment gateway refused the transaction because the issuing bank did not answer within the "
    "allowed time, please try again later.": ["payment gateway refused", "issuing bank did not answer"],
    "The print spooler stopped unexpectedly because the toner cartridge in the second tray could not be "
    "recognised by the installed driver.": ["print spooler stopped", "toner cartridge not recognised"],
}
FOOTER = {
    "This message is confidential and meant only for the named recipient. If you have received it by "
    "mistake, please tell the sender and delete every copy.": ["confidential", "named recipient"],
}
PAGE = '<html><style>p {{margin: 0}}</style><body><div class="mail"><p>{}</p></div></body></html>'
# The shared texts, the share of rows that get one, and how it is put in.
DRESSINGS = {
    "none": ({}, 0, ""),
    "form letters": (LETTERS, 1, "{shared}\n\n{text}"),
    "pasted errors": (ERRORS, 1 / 3, "{text}\n\n{shared}"),
    "footer": (FOOTER, 1, "{text}\n\n{shared}"),
    "html": ({}, 0, ""),
}
Answers = dict[str, dict[str, float]]


def read_collection(folder: Path) -> tuple[pd.DataFrame, Answers]:
    """Return the documents of a collection in BEIR's form, and each query's grades by id."""
    documents, queries = (
        pd.read_json(folder / f"{name}.jsonl", lines=True, dtype=str) for name in ("corpus", "queries")
    )
    asked, answers = dict(zip(queries["_id"], queries["text"], strict=True)), defaultdict(dict)
    for query, document, grade in pd.read_csv(folder / "qrels/test.tsv", sep="\t", dtype=str).to_numpy():
        if float(grade) > 0:
            answers[asked[query]][document] = float(grade)
    return pd.DataFrame({"id": documents["_id"], "text": documents["text"]}), answers


def dressed(documents: pd.DataFrame, dressing: str) -> tuple[pd.DataFrame, Answers]:
    """Return the documents in that `dressing`, and the queries about what it added."""
    shared, share, layout = DRESSINGS[dressing]
    rng, texts, answers = np.random.default_rng(0), [], defaultdict(dict)
    for id_, text in documents.to_numpy():
        if rng.random() < share:
            added = list(shared)[rng.integers(len(shared))]
            text = layout.format(shared=added, text=text)
            for query in shared[added]:
                answers[query][id_] = 1.0
        texts.append(PAGE.format(html.escape(text)) if dressing == "html" else text)
    return documents.assign(text=texts), answers


def ndcg(index: reprlab.Index, answers: Answers) -> float:
    found = defaultdict(list)
    for hit in index.hits(list(answers)):
        found[hit["query"]].append(hit["id"])
    return float(np.mean([ranking_quality(found[query], grades)[0] for query, grades in answers.items()]))


def search(collections: list[Path], cleanings: list[bool], models: list[str]) -> None:
    print("| Collection | Dressing | Model | clean | Its queries | About the added text |")
    for folder in collections:
        documents, judged = read_collection(folder)
        for dressing, clean in product(DRESSINGS, cleanings):
            table, added = dressed(documents, dressing)
            corpus = reprlab.read_corpus(table, clean=clean, test_size=0, validation_size=0)
            for name in models:
                model = reprlab.fit(name, corpus, **({"encoder": MINILM} if name == "hybrid" else {}))
                index = reprlab.Index(model, table)
                scores = " | ".join(f"{ndcg(index, kind):.4f}" if kind else "" for kind in (judged, added))
                print(f"| {folder.name} | {dressing} | {name} | {clean} | {scores} |", flush=True)


def dressed_tickets(rows: pd.DataFrame, dressing: str) -> pd.DataFrame:
    """Return labelled `rows` in that `dressing`. A letter or an error decides its row's class."""
    table, added = dressed(rows.assign(id=range(len(rows)))[["id", "text"]], dressing)
    labels = rows["label"].to_numpy().copy()
    for queries in DRESSINGS[dressing][0].values() if dressing != "footer" else ():
        labels[list(added[queries[0]])] = queries[0]
    return pd.DataFrame({"text": table["text"], "label": labels})


def routing(cleanings: list[bool], models: list[str]) -> None:
    train, test = labelled_rows("banking77")
    train, test = train.sample(1500, random_state=0), test.sample(1500, random_state=0)
    print("| Dressing | Model | clean | Accuracy |")
    for dressing, clean in product(DRESSINGS, cleanings):
        corpus = reprlab.read_corpus(dressed_tickets(train, dressing), label="label", clean=clean)
        new = dressed_tickets(test, dressing)
        for name in models:
            router = reprlab.fit("probe", corpus, init_from=reprlab.fit(name, corpus))
            right = router.predict_proba(new["text"]).idxmax(axis=1).to_numpy() == new["label"].to_numpy()
            print(f"| {dressing} | {name} | {clean} | {right.mean():.4f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["search", "routing"])
    parser.add_argument("collections", type=Path, nargs="*", help="For search: folders in BEIR's form.")
    parser.add_argument("--clean", nargs="+", choices=["true", "false"], default=["true"])
    parser.add_argument("--models", nargs="+")
    asked = parser.parse_args()
    cache.use(cache.shared_folder() / "computed")
    cleanings = [word == "true" for word in asked.clean]
    if asked.part == "search":
        search(asked.collections, cleanings, asked.models or ["bm25", "hybrid"])
    else:
        routing(cleanings, asked.models or ["ngrams", "sentence_encoder"])


if __name__ == "__main__":
    main()
