"""Approximate against exact search over a million vectors, on one thread.

Give it a finished workspace of the field study. Each text is two random news titles, encoded by `student`.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np

import reprlab
from reprlab.search.index import Index

ROWS, QUERIES = 1_000_000, 200


def seconds_each(index: Index, queries: np.ndarray) -> float:
    index.search(queries[:1], 10)
    began = time.process_time()
    for query in queries:
        index.search(query[None], 10)
    return (time.process_time() - began) / len(queries)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    artifacts, rng = parser.parse_args().workspace / "artifacts", np.random.default_rng(0)
    model, corpus = (
        reprlab.load(artifacts / "models/tmntitle_student"),
        reprlab.Corpus.load(artifacts / "corpora/tmntitle"),
    )
    titles = np.array([f"{text} " for text in corpus.train.texts], object)
    rows = np.concatenate(
        [model.encode(rng.choice(titles, (20_000, 2)).sum(axis=1)) for _ in range(ROWS // 20_000)]
    )
    queries, began = model.encode(corpus.test.texts[:QUERIES]), time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        Index.build(rows).save(Path(folder, "index"))
        built, size = time.process_time() - began, Path(folder, "index.faiss").stat().st_size
        exact, approximate = Index(rows), Index.open(Path(folder, "index"))
        assert approximate
        pairs = zip(exact.search(queries, 10)[0], approximate.search(queries, 10)[0], strict=True)
        recall = np.mean([len(set(a) & set(b)) / 10 for a, b in pairs])
        slow, quick = seconds_each(exact, queries[:30]), seconds_each(approximate, queries)
    print(f"Recall at 10: {recall:.3f}. Exact: {slow * 1e3:.1f} ms a query, {rows.nbytes / 1e6:,.0f} MB.")
    print(f"Index: {quick * 1e3:.2f} ms, {slow / quick:.0f} times as fast, {size / 1e6:,.0f} MB.")
    print(f"It was built in {built:.0f} s.")


if __name__ == "__main__":
    main()
