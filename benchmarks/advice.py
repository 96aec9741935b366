"""How far the advised run falls short of the truly best one, on draws of 300 labelled rows.

The field is that of `reprlab init`. The truth is each run's score on 800 rows of the source's test file.
"""

import argparse
import logging
import os
from dataclasses import replace

os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

import reprlab
from benchmarks.corpora import labelled_rows
from pipeline.workspace.starter import first_params
from reprlab.data.corpus import Corpus, Split
from reprlab.evaluation.catalogue import TASKS
from reprlab.nn.hub import DEFAULT_ENCODER

# A corpus of the studies, and how many of its classes are drawn from.
SOURCES = (("banking77", 77), ("banking77", 10), ("tmntitle", 7), ("trec6", 6))
METRICS = ("f1_macro", "ir_precision")


def drawn(seed: int) -> Corpus:
    name, count = SOURCES[seed % len(SOURCES)]
    train, test = labelled_rows(name)
    classes = np.random.default_rng(seed).permutation(sorted(set(train["label"])))[:count]
    train, test = (
        rows[rows["label"].isin(classes)].sample(frac=1, random_state=seed) for rows in (train, test)
    )
    corpus, test = reprlab.read_corpus(train[:300], label="label"), test[:800]
    table = {"id": list(map(str, test.index)), "text": list(test["text"])}
    table["label:label"] = [[label] for label in test["label"]]
    return replace(corpus, test=Split(corpus.schema.prepare(table["text"]), table, ("label",)))


def field(corpus: Corpus) -> dict[str, reprlab.Model]:
    params, models = YAML(typ="safe").load(first_params("drawn", {}, corpus, DEFAULT_ENCODER)), {}
    for name, entry in (params["runs"] | params["cooccurrence_runs"] | params["derived_runs"]).items():
        if entry["model"] in ("bm25", "hybrid"):  # they have no vectors to be scored on
            continue
        parents = {key: models.get(entry.pop(key, None)) for key in ("prior", "init_from")}
        options = {key: value for key, value in entry.items() if key not in ("model", "corpus", "repeat")}
        models[name] = reprlab.fit(entry["model"], corpus, **parents, **options)
    return models


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=20)
    logging.disable(logging.WARNING)
    skip, rows = [name for name in TASKS if name not in ("retrieval", "classification")], []
    for seed in range(parser.parse_args().draws):
        corpus = drawn(seed)
        board, row = reprlab.compare(field(corpus), corpus, skip=skip), {}
        for metric in METRICS:
            (advised,) = board.index[board[f"{metric}_verdict"] == "best"]
            row[metric] = board[metric].max() - board[metric][advised]
            print(
                f"Draw {seed}, {metric}: {advised} at {board[metric][advised]:.3f}, {row[metric]:.3f} short"
            )
        rows.append(row)
    print(pd.DataFrame(rows).agg(["mean", "max"]).round(4))


if __name__ == "__main__":
    main()
