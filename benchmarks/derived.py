"""Processor time and peak memory of the derived models, at 10,000 and at 100,000 made-up documents."""

import multiprocessing
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import reprlab
from reprlab.data.build import corpus_from_texts
from reprlab.models import registry

SIZES = (10_000, 100_000)
# Each step's parent and options. The views need no model hub.
STEPS = {
    "fusion": (None, {"views": ["ngrams", {"model": "lsa", "hidden": 100}], "sparse_width": 256}),
    "adapted": ("fusion", {}),
    "student": ("adapted", {}),
    "clustered_topics": ("adapted", {"count": 50}),
}


def write_corpus(folder: Path, documents: int) -> None:
    """Twelve words each, from Zipf's law, shifted by the document's class."""
    rng = np.random.default_rng(0)
    classes = rng.integers(20, size=documents)
    words = (
        rng.zipf(1.3, (documents, 12)) + 250 * classes[:, None] * rng.integers(2, size=(documents, 12))
    ) % 5000
    texts = [" ".join(f"w{word}" for word in row) for row in words]
    corpus_from_texts(texts, classes.tolist(), validation_size=500, test_size=0).save(folder / "corpus")


def step(folder: Path, name: str) -> tuple[float, float]:
    (parent, options), corpus = STEPS[name], reprlab.Corpus.load(folder / "corpus")
    registry.find(name)  # importing it is no part of the cost
    began = time.process_time()
    reprlab.fit(name, corpus, init_from=parent and folder / parent, **options).save(folder / name)
    return time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    costs: dict[str, list[tuple[float, float]]] = {name: [] for name in STEPS}
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            write_corpus(Path(folder), size)
            for name in STEPS:
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                    costs[name].append(fresh.submit(step, Path(folder), name).result())
    print("| Model | 10,000 | 100,000 | Times as long |\n|---|---|---|---|")
    for name, (small, large) in costs.items():
        cells = " | ".join(f"{seconds:.1f} s, {memory:,.0f} MB" for seconds, memory in (small, large))
        print(f"| `{name}` | {cells} | {large[0] / small[0]:.1f} |")


if __name__ == "__main__":
    main()
