"""DocNADE's fast path against the paper's recipe, the matrix-product limit, and LDA.

Each side is a new process on one thread, timed by the processor time of its training alone: imports and
validation are left out on both sides. All quality is on validation.
"""

import argparse
import multiprocessing
import os
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

import reprlab
from benchmarks import corpora, plain_docnade
from reprlab.data.corpus import Corpus, Split
from reprlab.data.packed import Packed
from reprlab.evaluation import assess
from reprlab.evaluation.catalogue import TASKS, find_metric
from reprlab.evaluation.settings import EvaluationSettings
from reprlab.metrics import retrieval
from reprlab.metrics.labels import indicator
from reprlab.models import registry
from reprlab.models.base import Context, Model
from reprlab.models.building import fit_in_context
from stages.costs import processor

# The fast path trains from nothing with each of these in turn, until one reaches the target.
EPOCHS = (1, 2, 3, 4, 6, 8, 11, 15, 20, 25, 30, 45, 70)
FAST = {"cuts": 1, "weight_decay": 0.1, "learning_rate": 0.02, "dropout": 0.0, "l2": 1.0, "length_power": 0.5}
# A converged perplexity takes more epochs than LDA's retrieval does, and a steadier gradient.
CONVERGING = {
    "activation": "relu", "cuts": 3, "learning_rate": 0.01, "dropout": 0.05, "weight_decay": 0.15, "l2": 2.0,
    "length_power": 0.25,
}  # fmt: skip
CHANGES: dict[str, Any] = {"ir_precision": {}, "perplexity": CONVERGING}
RECIPE: dict[str, Any] = {
    "activation": "sigmoid", "objective": "next_word", "batch_size": plain_docnade.BATCH,
    "learning_rate": 0.001, "schedule": "constant", "weight_decay": 0, "l2": 0, "dropout": 0,
    "output_bias": "zero", "exclude_seen": False, "device": "cpu",
}  # fmt: skip
PARTS = ("limit", "lda", "recipe")
PATIENCE, TOPICS = 5, 200


def bags(corpus: Corpus, split: Split) -> Packed:
    documents = split.documents.capped(corpus.schema.counts)
    return documents[np.flatnonzero(documents.lengths)]


def recipe(corpus: Corpus) -> tuple[float, int]:
    """The best perplexity of the paper's recipe, and its epoch. Packed batches do the same sums sooner."""
    model = reprlab.fit("docnade", corpus, epochs=2000, validate_every=2, patience=PATIENCE, **RECIPE)
    best = min((row["validation_loss"], row["epoch"]) for row in model.history if "validation_loss" in row)
    if model.history[-1]["epoch"] == 2000:
        raise RuntimeError("The paper's recipe has not converged.")
    return validation(model, corpus, "perplexity"), best[1]


def epoch_seconds(corpus: Corpus, cap: float) -> tuple[float, float]:
    """Of the recipe in float32: written plainly, and on reprlab's packed batches."""
    timed = list(islice(plain_docnade.train(bags(corpus, corpus.train), corpus.schema.width, cap), 2))
    if timed[-1][1] >= cap:
        raise RuntimeError("--cap is too low for two epochs of the plain DocNADE.")
    return timed[-1][1] / len(timed), trained(corpus, epochs=2, precision="float32", **RECIPE)[1] / 2


def trained(corpus: Corpus, **options: Any) -> tuple[Model, float]:
    """A DocNADE, and the seconds until the end of its last epoch. Reading out its topics comes after that."""
    registry.find("docnade")
    ends, began = list[float](), time.process_time()
    context = Context(on_epoch=lambda row: ends.append(time.process_time()))
    model = fit_in_context("docnade", corpus, {"validate_every": 0, "device": "cpu", **options}, context)
    return model, ends[-1] - began


def validation(model: Model, corpus: Corpus, metric: str) -> float:
    protocol = EvaluationSettings(skip=[name for name in TASKS if name != find_metric(metric).measure])
    return assess(model, corpus, protocol, ("validation",)).metrics["validation"][metric]


def fast(
    corpus: Corpus, metric: str, targets: list[float], exclude_seen: bool = True
) -> list[tuple[float, float, str]]:
    """For each target, the figure and seconds of the shortest training that reaches it."""
    sign, tried, options = find_metric(metric).sign, [], FAST | CHANGES[metric]
    for epochs in EPOCHS:
        model, seconds = trained(corpus, epochs=epochs, exclude_seen=exclude_seen, **options)
        tried.append((score := validation(model, corpus, metric), seconds, f"{epochs} epochs"))
        if all(sign * score >= sign * target for target in targets):
            break
    missed = (sign * max(sign * score for score, *_ in tried), np.inf, "not reached")
    return [next((one for one in tried if sign * one[0] >= sign * target), missed) for target in targets]


def throughput(corpus: Corpus, precision: str) -> tuple[float, float]:
    """Tokens per second under next_word, and the limit at 6HK operations a token."""
    words, hidden = corpus.schema.width, plain_docnade.HIDDEN
    states, table, rates = torch.randn(4096, hidden), torch.randn(hidden, words), []
    logits = states @ table
    for _ in range(10):
        began = time.process_time()
        torch.mm(states, table, out=logits)
        rates.append(len(states) / 3 / (time.process_time() - began))
    seconds = trained(corpus, epochs=2, objective="next_word", batch_size=100, precision=precision)[1]
    return 2 * len(bags(corpus, corpus.train).tokens) / seconds, max(rates)


def tomotopy_lda(train: Packed, validation: Packed, words: int) -> Iterator[Callable[[], list[Any]]]:
    """Each step trains on, and gives a function for both splits' vectors."""
    import tomotopy

    model, spelled = tomotopy.LDAModel(k=TOPICS, seed=0), lambda document: list(map(str, document))
    for document in train:
        model.add_doc(spelled(document))
    while True:
        model.train(50, workers=1)
        yield lambda: [
            [document.get_topic_dist() for document in model.docs],
            model.infer([model.make_doc(spelled(document)) for document in validation], workers=1)[0],
        ]


def gensim_lda(train: Packed, validation: Packed, words: int) -> Iterator[Callable[[], list[Any]]]:
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaModel

    counts = [
        list(Sparse2Corpus(part.to_sparse(words), documents_columns=False)) for part in (train, validation)
    ]
    names = {word: str(word) for word in range(words)}
    model = LdaModel(None, TOPICS, names, eval_every=None, random_state=0, dtype=np.float64)
    while True:
        model.update(counts[0])
        yield lambda: [model.inference(part)[0] for part in counts]


def lda(corpus: Corpus, steps: Callable[..., Iterator[Any]], cap: float) -> tuple[float, float]:
    """Its best retrieval precision, and the seconds until it first came within 1% of that."""
    import gensim  # noqa: F401

    splits, curve, seconds = (corpus.train, corpus.validation), [], 0.0
    classes = sorted({label for split in splits for row in split.labels() for label in row})
    labels = [indicator(split.labels(), classes)[np.flatnonzero(split.documents.lengths)] for split in splits]
    training = steps(*(bags(corpus, split) for split in splits), corpus.schema.width)
    while seconds < cap and (not curve or max(curve) in curve[-PATIENCE:]):
        began, vectors = time.process_time(), next(training)
        seconds += time.process_time() - began
        index, queries = map(np.array, vectors())
        curve.append((retrieval.precision(queries, labels[1], index, labels[0], [0.02]).mean(), seconds))
    return max(curve)[0], next(spent for score, spent in curve if score >= 0.99 * max(curve)[0])


def _measured(function: Callable[..., Any], folder: Path, *arguments: Any) -> tuple[Any, str]:
    result = function(Corpus.load(folder), *arguments)
    return result, f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:.1f} GB"


def apart(function: Callable[..., Any], folder: Path, *arguments: Any) -> tuple[Any, str]:
    """Its result, and its peak memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, function, folder, *arguments).result()


def row(*cells: Any) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def against_baseline(folder: Path, cap: float) -> None:
    (target, epochs), _ = apart(recipe, folder)
    (plain, packed), their_peak = apart(epoch_seconds, folder, cap)
    plain, packed = plain * epochs, packed * epochs
    theirs = f"{target:.1f} at epoch {epochs}: {plain:.0f} s plain, {their_peak}; {packed:.0f} s packed"
    for exclude_seen in (True, False):
        ((score, seconds, length),), peak = apart(fast, folder, "perplexity", [target], exclude_seen)
        row(
            f"Perplexity, {folder.name}, exclude_seen: {exclude_seen}",
            theirs,
            f"{score:.1f} in {seconds:.2f} s, {length}, {peak}",
            f"{plain / seconds:.0f}; {packed / seconds:.0f}",
        )


def against_lda(folder: Path, cap: float) -> None:
    peers = {steps.__name__: apart(lda, folder, steps, cap) for steps in (tomotopy_lda, gensim_lda)}
    ours, peak = apart(fast, folder, "ir_precision", [target for (target, _), _ in peers.values()])
    for (name, ((target, slow), their_peak)), (score, seconds, epochs) in zip(
        peers.items(), ours, strict=True
    ):
        theirs = f"{name}: {target:.3f} in {slow:.1f} s, {their_peak}"
        row(
            f"Retrieval, {folder.name}",
            theirs,
            f"{score:.3f} in {seconds:.2f} s, {epochs}, {peak}",
            f"{slow / seconds:.0f}",
        )


def against_limit(folder: Path) -> None:
    for precision in ("float32", "auto"):
        (speed, limit), peak = apart(throughput, folder, precision)
        row(
            f"`next_word`, {folder.name}, {precision}",
            f"limit {limit:,.0f} tokens/s",
            f"{speed:,.0f} tokens/s, {peak}",
            f"{speed / limit:.0%}",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", choices=list(corpora.STUDIES), default=list(corpora.STUDIES))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--cap", type=float, default=1200, help="seconds for two epochs of the plain DocNADE")
    parser.add_argument("--lda-cap", type=float, default=60, help="seconds for each LDA")
    arguments = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    print(f"{processor()}, one thread.\n\n| Measure | Theirs | Ours | Ratio |\n|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.corpora:
            corpora.read(name).save(folder := Path(scratch, name))
            if name == "r8" and "limit" in arguments.parts:
                against_limit(folder)
            if name != "tmn" and "lda" in arguments.parts:
                against_lda(folder, arguments.lda_cap)
            if name != "20news" and "recipe" in arguments.parts:
                against_baseline(folder, arguments.cap)


if __name__ == "__main__":
    main()
