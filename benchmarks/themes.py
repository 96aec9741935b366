"""Themes against people's codes: the advice, the match with a survey's themes, names, and months that follow.

Every run is the one that `reprlab init` writes for the corpus, and none sees a label.
"""

import argparse
import os
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
import pandas as pd
from ruamel.yaml import YAML
from sklearn.metrics import normalized_mutual_info_score

import reprlab
from benchmarks import corpora
from benchmarks.real import table
from pipeline.workspace.starter import first_params
from reprlab import cache
from reprlab.data.corpus import Corpus
from reprlab.evaluation.catalogue import TASKS
from reprlab.models import registry
from reprlab.nn.hub import DEFAULT_ENCODER

SMALL = 1500


def answers() -> pd.DataFrame:
    """The survey's answers in a fixed random order. Each trust writes its dates in its own order."""
    rows = table("nhs/answers.csv").query("text != '' and themes != ''").sample(frac=1, random_state=0)
    return rows.rename(columns={"themes": "label"}).reset_index(drop=True)


def labelled(name: str) -> pd.DataFrame:
    rows = answers() if name == "nhs" else pd.concat(corpora.labelled_rows(name))
    return rows[["text", "label"]].sample(frac=1, random_state=0).reset_index(drop=True)


def field(corpus: Corpus) -> tuple[dict[str, Any], Callable[[str], Any]]:
    """Return the runs of `reprlab init` by their names, and a function that trains one."""
    params, trained = YAML(typ="safe").load(first_params("c", {}, corpus, DEFAULT_ENCODER)), {}
    runs = params["runs"] | params["derived_runs"]

    def train(name: str) -> Any:
        if name not in trained:
            options = {
                key: value for key, value in runs[name].items() if key not in ("model", "corpus", "repeat")
            }
            parents = {
                key: None if (run := options.pop(key, "none")) == "none" else train(run)
                for key in ("prior", "init_from")
            }
            trained[name] = reprlab.fit(runs[name]["model"], corpus, **parents, **options)
        return trained[name]

    return runs, train


def advice(names: list[str]) -> None:
    """For each run with topics: its scores on validation, and its NMI with people's codes on the other held-out rows."""
    skipped = [name for name in TASKS if name != "topics"]
    for name in names:
        name, _, size = name.partition(":")
        rows = labelled(name)[: int(size) if size else None]
        corpus, began = reprlab.read_corpus(rows[["text"]]), time.process_time()
        (runs, train), test = field(corpus), corpus.test
        codes = np.array([rows["label"][int(number) - 1] for number in test.ids])
        has_one = np.array(["|" not in code for code in codes])
        for run in (
            run for run, entry in runs.items() if registry.find(entry["model"]).model.traits.topics_from
        ):
            if not (model := train(run)).readout:
                continue
            readout = model.readout.at(min(20, model.readout.most_topics))
            scores = reprlab.evaluate(model, replace(corpus, test=test.take(np.arange(0))), skip=skipped)[
                "validation"
            ]
            topics = readout.tag(model, test.written, by_sentence=False).main
            nmi = normalized_mutual_info_score(codes[has_one], topics[has_one])
            shown = (scores[f"topic_{metric}"] for metric in ("quality", "completion", "agreement"))
            print(
                name,
                len(rows),
                run,
                len(readout.topics),
                *(f"{score:.3f}" for score in (*shown, nmi)),
                flush=True,
            )
        print(f"{time.process_time() - began:.0f} s", flush=True)


def best_match(codes: pd.Series, touched: np.ndarray) -> float:
    """Return the mean F1 of each code with 40 rows or more, and the topic that matches it best."""
    lists = [cell.split("|") for cell in codes]
    common = [
        code for code, count in Counter(code for found in lists for code in found).items() if count >= 40
    ]
    gold = np.array([np.isin(common, found) for found in lists], float)
    return float(
        (2 * (gold.T @ touched) / (gold.sum(axis=0)[:, None] + touched.sum(axis=0))).max(axis=1).mean()
    )


def match(names: list[str]) -> None:
    """The first 4,000 answers, or with `other`, the rest, on which the method was chosen."""
    rows = answers()[4000:] if names else answers()[:4000]
    train = field(reprlab.read_corpus(rows[["text"]]))[1]
    for count in (20, 39):
        tags = (model := train("topics")).readout.at(count).tag(model, list(rows["text"]))
        alone = tags.main[:, None] == np.arange(count)
        scores = (
            best_match(rows["label"], np.column_stack([side, tags.aside != ""]))
            for side in (tags.touched, alone)
        )
        several = np.mean(tags.touched.sum(axis=1) > 1)
        print(
            "{} themes and the rows set aside: F1 {:.3f}, or {:.3f} by the main theme alone.".format(
                count, *scores
            ),
            f"{several:.0%} have several.",
        )
    print(model.topic_table().drop(columns="documents").to_string())


def main() -> None:
    parts = {part.__name__: part for part in (advice, match)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=list(parts))
    parser.add_argument("names", nargs="*")
    arguments = parser.parse_args()
    cache.use(cache.shared_folder() / "computed")
    parts[arguments.part](arguments.names)


if __name__ == "__main__":
    main()
