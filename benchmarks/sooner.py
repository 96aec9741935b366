"""reprlab against her own script, and against an earlier release, side by side on one quiet machine.

Her script encodes with sentence-transformers' MiniLM on all cores, and fits scikit-learn's logistic
regression. Every cell is a new process.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import reprlab
from benchmarks import corpora
from benchmarks.measuring import Cost, measure
from benchmarks.weeks import megabytes
from reprlab.data.corpus import Corpus
from reprlab.files import read_json
from reprlab.metrics.clustering import fit_clusters, nmi
from reprlab.nn.hub import DEFAULT_ENCODER, SEARCH_ENCODER
from stages.costs import cores, processor

READ = """
import json, sys, time
import numpy as np
rows = lambda name: [json.loads(line) for line in open(f"{name}.jsonl")]
"""
HER_ENCODER = f"""{READ}
from sentence_transformers import SentenceTransformer
encoder = SentenceTransformer("{DEFAULT_ENCODER}")
"""
HER_SCRIPT = f"""{HER_ENCODER}
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
train, started = rows("train"), time.perf_counter()
vectors = encoder.encode([row["text"] for row in train])
print("encoded", time.perf_counter() - started)
names = MultiLabelBinarizer()
gold = names.fit_transform([row["label"] for row in train])
several, model = gold.sum(1).max() > 1, LogisticRegression(C=10, max_iter=1000)
model = OneVsRestClassifier(model).fit(vectors, gold) if several else model.fit(vectors, gold.argmax(1))
fits = model.estimators_ if several else [model]
weight, bias = np.vstack([own.coef_ for own in fits]), np.hstack([own.intercept_ for own in fits])
np.savez("hers.npz", weight=weight, bias=bias, classes=names.classes_.astype(str), several=several)
"""
HER_PREDICT = f"""{HER_ENCODER}
head = np.load("hers.npz")
scores = encoder.encode([row["text"] for row in rows(sys.argv[1])]) @ head["weight"].T + head["bias"]
chosen = (scores == scores.max(1, keepdims=True)) | (scores > 0) & head["several"]
json.dump([head["classes"][own].tolist() for own in chosen], open("hers.json", "w"))
"""
OUR_ENCODER = f"""{READ}
import reprlab
texts = [row["text"] for row in rows("train")]
corpus = reprlab.read_corpus(texts[:50])
model = reprlab.fit("sentence_encoder", corpus, encoder="{DEFAULT_ENCODER}", long_texts="cut")
model.encode("loaded")
started = time.perf_counter()
model.encode(texts)
print("encoded", time.perf_counter() - started)
"""
# Both read each abstract whole. They are timed on all cores, once they are loaded.
SEARCH_ENCODERS = f"""{READ}
import reprlab
from sentence_transformers import SentenceTransformer
texts = [row["text"] for row in rows("corpus")][::4]
corpus, found = reprlab.read_corpus(texts), []
model = reprlab.fit("sentence_encoder", corpus, encoder="{SEARCH_ENCODER}", long_texts="cut")
theirs = SentenceTransformer("{SEARCH_ENCODER}", model_kwargs={{"dtype": "float32"}})
for encode in (theirs.encode, model.encode):
    encode(["loaded"])
    started = time.perf_counter()
    found.append(encode(texts))
    print("encoded", time.perf_counter() - started)
print("cosine", ((found[0] * found[1]).sum(1) / np.linalg.norm(found[0], axis=1)).min())
"""

PARTS = ("script", "field", "night", "earlier", "int8", "search", "rbm")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def write_corpus(name: str, folder: Path) -> list[list[str]]:
    """Write the training rows less 1%, that 1%, and the test rows. Return the test labels."""
    corpus = corpora.read(name, validation_size=0)
    train, test = (
        pd.DataFrame({"text": own.written, "label": own.labels()}) for own in (corpus.train, corpus.test)
    )
    later = train.sample(frac=0.01, random_state=0)
    for part, table in {
        "train": train.drop(later.index),
        "later": later,
        "test": test,
        "three": test[:3],
    }.items():
        table.to_json(folder / f"{part}.jsonl", orient="records", lines=True)
    return corpus.test.labels()


def scored(found: list[list[str]], gold: list[list[str]]) -> str:
    """The share of rows whose labels are all right, and the macro F1."""
    names = MultiLabelBinarizer().fit(gold + found)
    both = names.transform(gold), names.transform(found)
    return f"{accuracy_score(*both):.3f} and {f1_score(*both, average='macro'):.3f}"


def pipeline(folder: Path, name: str, **environment: str) -> tuple[Cost, Cost]:
    """`init`, and the first run of its field without fine-tuning."""
    start = ("init", name, "--corpus", "train.jsonl", "--test", "test.jsonl", "--label", "label")
    init, params = measure(folder, "reprlab", *start, **environment), folder / name / "params.yaml"
    params.write_text(re.sub(r"  tuned: .*\n", "", params.read_text()))
    return init, measure(folder / name, "reprlab", "repro", **environment)


def advised_scores(workspace: Path) -> dict[str, str]:
    """For each job, its advised run with the test score and interval that both releases give it."""
    standings = read_json(workspace / "reports/standings.json")
    figures, found = {entry["run"]: entry["figures"] for entry in standings["runs"]}, {}
    for job, metric in (("routing", "f1_macro"), ("topics", "topic_nmi"), ("vectors", "ir_precision")):
        run = next(iter(standings["advised"].values()))[job]
        score = figures[run].get(metric, {})
        found[metric] = f"`{run}` " + " ".join(
            f"{score.get(key, np.nan):.3f}" for key in ("test", "low", "high")
        )
    return found


def time_search_encoder(folder: Path) -> None:
    lines = [line.split() for line, _ in measure(folder, sys.executable, "-c", SEARCH_ENCODERS).lines]
    slow, fast, cosine = (float(words[1]) for words in lines if words[:1] in (["encoded"], ["cosine"]))
    measured = f"The search encoder on every fourth abstract; lowest cosine {cosine:.3f}"
    row("cranfield", measured, f"{slow:.1f} s", f"{fast:.1f} s", f"{slow / fast:.2f}")


def judge_int8(name: str) -> None:
    """Each task's score in int8, beside its interval in float32."""
    corpus = corpora.read(name)
    models = {
        runtime: reprlab.fit("sentence_encoder", corpus, encoder=DEFAULT_ENCODER, runtime=runtime)
        for runtime in ("onnx", "onnx_int8")
    }
    table = reprlab.compare(models, corpus)
    whole, rounded = (table.loc[runtime] for runtime in models)
    for metric in (key.removesuffix("_low") for key in whole.index if key.endswith("_low")):
        span = f"{whole[metric]:.3f} ({whole[f'{metric}_low']:.3f} to {whole[f'{metric}_high']:.3f})"
        row(name, f"{metric} in float32 and in int8", span, f"{rounded[metric]:.3f}", "")
    if all(len(labels) == 1 for labels in corpus.test.labels()):
        spreads = (nmi_spread(model, corpus) for model in models.values())
        row(name, "nmi over 20 seeds of k-means, and its deviation", *spreads, "")


def nmi_spread(model: Any, corpus: Corpus) -> str:
    train, test = (model.encode(list(split.written)) for split in (corpus.train, corpus.test))
    names, classes = np.unique(corpus.test.labels(), return_inverse=True)
    scores = [nmi(fit_clusters(train, len(names), seed)(test), classes.ravel()) for seed in range(20)]
    return f"{np.mean(scores):.3f} ±{np.std(scores):.3f}"


def compare(name: str, folder: Path, parts: list[str], earlier: Path | None) -> None:
    gold, python = write_corpus(name, folder), [sys.executable, "-c"]
    if "script" in parts:
        hers, ours = (measure(folder, *python, script) for script in (HER_SCRIPT, OUR_ENCODER))
        slow, fast = (float(own.at("encoded")[0].split()[-1]) for own in (hers, ours))
        row(name, "MiniLM's `encode`", f"{slow:.1f} s", f"{fast:.1f} s", f"{slow / fast:.2f}")
    if "field" in parts:
        init, first = pipeline(folder, "ours")
        row(name, "`init`'s estimate", init.at("should take")[0].partition("roughly ")[2], first, "")
    if "earlier" in parts and earlier:
        # Its stages find `reprlab` on PATH, and that finds its code on PYTHONPATH.
        before = pipeline(folder, "earlier", PYTHONPATH=str(earlier))
        whole = before[0] + before[1], init + first
        row(
            name,
            "The whole field, against the earlier release",
            *whole,
            f"{whole[0].wall / whole[1].wall:.2f}",
        )
        then, now = (advised_scores(folder / side) for side in ("earlier", "ours"))
        for metric in now:
            row(name, f"The advised {metric}, with its interval", then[metric], now[metric], "")
        row(name, "Disk", *(f"{megabytes(folder / side):.0f} MB" for side in ("earlier", "ours")), "")
    if {"script", "field"} <= set(parts):
        sooner = init + first.at("reprlab predict")[1]
        measure(folder, *python, HER_PREDICT, "test")
        run = first.at("reprlab predict")[0].split()[2]
        measure(folder / "ours", "reprlab", "predict", run, "../test.jsonl", "-o", "../routed.jsonl")
        found = (
            pd.read_json(folder / "routed.jsonl", lines=True)["guess"].str.split(" | ", regex=False).tolist()
        )
        scores = scored(json.loads((folder / "hers.json").read_text()), gold), scored(found, gold)
        row(
            name,
            "A first router",
            f"{hers}; {scores[0]}",
            f"{sooner}; {scores[1]}",
            f"{hers.wall / sooner.wall:.2f}",
        )
        for model in ("best", "fusion"):
            commands = (
                (folder, *python, HER_PREDICT, "three"),
                (folder / "ours", "reprlab", "predict", model, "../three.jsonl"),
            )
            turns = [[measure(*command) for command in commands] for _ in range(4)]
            cold = [min(own, key=lambda cost: cost.wall) for own in zip(*turns, strict=True)]
            row(name, f"`predict {model}` on three rows", *cold, f"{cold[0].wall / cold[1].wall:.2f}")
    if "night" in parts:
        with (folder / "train.jsonl").open("a") as train:
            train.write((folder / "later.jsonl").read_text())
        foretold = measure(folder / "ours", "reprlab", "repro", "--advised", "--dry").lines[-1][0]
        night = measure(folder / "ours", "reprlab", "repro", "--advised")
        row(name, foretold, "", f"{night.wall:.0f} s", "")
        row(
            name,
            "A night with 1% more rows, against the first run",
            first,
            night,
            f"{first.wall / night.wall:.2f}",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--corpora", nargs="+", default=["banking77", "reuters"], choices=["reuters", *corpora.STUDIES]
    )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--earlier", type=Path, help="A checkout of the release to compare the whole field with."
    )
    parser.add_argument("--folder", type=Path, help="Where to leave the workspaces.")
    arguments = parser.parse_args()
    print(
        f"{processor()}, {cores()} cores. A cell gives the wall time, the processor "
        "time and the peak memory.\n"
    )
    row("Corpus", "Measure", "Theirs", "Ours", "Times as fast")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.corpora:
            (folder := (arguments.folder or Path(scratch)).resolve() / name).mkdir(parents=True)
            compare(name, folder, arguments.parts, arguments.earlier and arguments.earlier.resolve())
            if "int8" in arguments.parts:
                judge_int8(name)
    if "search" in arguments.parts:
        time_search_encoder(corpora.dataset("cranfield"))
    if "rbm" in arguments.parts:
        subprocess.run([sys.executable, "-m", "benchmarks.rbm", "--precision", "float32"], check=True)


if __name__ == "__main__":
    main()
