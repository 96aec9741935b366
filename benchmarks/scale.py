"""Time and peak memory at two corpus sizes, ten times apart.

Each step is a new process on one thread, and is timed by the processor time that it used.
"""

import argparse
import multiprocessing
import os
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import reprlab

WORDS, MEAN_LENGTH, CLASSES = 50_000, 50, 20


def write_corpus(folder: Path, documents: int) -> None:
    """Independent draws from Zipf's law, which fill the co-occurrence matrix faster than prose."""
    rng, spelled = np.random.default_rng(0), np.array([f"w{word}" for word in range(WORDS)], object)
    edges = np.cumsum(1 / np.arange(1, WORDS + 1))
    with (folder / "corpus.csv").open("w", encoding="utf-8") as file:
        file.write("text,label\n")
        for length in 1 + rng.poisson(MEAN_LENGTH - 1, documents):
            words = spelled[np.searchsorted(edges, rng.random(length) * edges[-1])]
            file.write(f"{' '.join(words)},{rng.integers(CLASSES)}\n")


def tokenise(folder: Path) -> None:
    sizes = {"vocabulary_size": WORDS, "validation_size": 0.01, "test_size": 2000}
    reprlab.read_corpus(folder / "corpus.csv", label="label", **sizes).save(folder / "packed")


def cooccurrence(folder: Path) -> None:
    from reprlab.data.cooccurrence import cooccurrence as count

    corpus = reprlab.Corpus.load(folder / "packed")
    count(corpus.train.documents, corpus.schema.width, window=5)


def docnade_epoch(folder: Path) -> None:
    corpus = reprlab.Corpus.load(folder / "packed")
    reprlab.fit("docnade", corpus, hidden=32, batch_size=1024, epochs=1, validate_every=0).save(
        folder / "model"
    )


def retrieval(folder: Path) -> None:
    """2,000 queries against every training document."""
    others = ["likelihood", "classification", "coherence"]
    model, corpus = reprlab.load(folder / "model"), reprlab.Corpus.load(folder / "packed")
    from reprlab.evaluation import assess
    from reprlab.evaluation.settings import EvaluationSettings

    assess(model, corpus, EvaluationSettings(skip=others, max_train=len(corpus.train)), splits=("test",))


def measured(step: Callable[[Path], None], folder: Path) -> tuple[float, float]:
    started = time.process_time()
    step(folder)
    return time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=1_000_000, help="the larger size")
    larger = parser.parse_args().documents
    os.environ["OMP_NUM_THREADS"] = "1"
    steps, results = (tokenise, cooccurrence, docnade_epoch, retrieval), {}
    for size in (larger // 10, larger):
        with tempfile.TemporaryDirectory() as folder:
            write_corpus(Path(folder), size)
            for step in steps:
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                    results[step, size] = pool.submit(measured, step, Path(folder)).result()
    print(f"| Step | {larger // 10:,} documents | {larger:,} documents | Time ratio |\n|---|---|---|---|")
    for step in steps:
        small, large = results[step, larger // 10], results[step, larger]
        cells = " | ".join(f"{seconds:.1f} s, {gigabytes:.2f} GB" for seconds, gigabytes in (small, large))
        print(f"| {step.__name__} | {cells} | {large[0] / small[0]:.1f} |")


if __name__ == "__main__":
    main()
