"""An epoch of `rbm` against scikit-learn's BernoulliRBM, on the same data with the same settings.

Both run on one thread, in turns, and are timed by the processor time that a whole fit used.
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
import torch
from sklearn.neural_network import BernoulliRBM
from threadpoolctl import threadpool_limits

import reprlab
from reprlab.data.corpus import Corpus, Split
from reprlab.data.schema import Schema

PIXELS, CLASSES, LEARNING_RATE = 784, 10, 0.01
# Hidden units and batch size. The first pair is scikit-learn's default.
SETTINGS = [(256, 10), (500, 20), (256, 128), (500, 128)]


def synthetic_images(count: int) -> np.ndarray:
    """Binary float32 rows of MNIST's width and nearly its ink, drawn from ten templates."""
    rng = np.random.default_rng(0)
    templates = rng.beta(0.15, 1, (CLASSES, PIXELS))
    return (rng.random((count, PIXELS)) < templates[rng.integers(CLASSES, size=count)]).astype(np.float32)


def as_corpus(images: np.ndarray) -> Corpus:
    def split(rows: np.ndarray) -> Split:
        return Split(rows, {"id": [str(row) for row in range(len(rows))], "text": [""] * len(rows)}, ())

    return Corpus(Schema("binary", shape=[PIXELS]), split(images), split(images[:0]), split(images[:0]))


def seconds(fit: Callable[[], object]) -> float:
    start = time.process_time()
    fit()
    return time.process_time() - start


def compare(
    images: np.ndarray, hidden: int, batch_size: int, epochs: int, repeats: int, precision: str = "auto"
) -> np.ndarray:
    """The best seconds per epoch of scikit-learn, and ours."""
    corpus = as_corpus(images)
    shared = {"batch_size": batch_size, "learning_rate": LEARNING_RATE}

    def theirs() -> object:
        return BernoulliRBM(hidden, n_iter=epochs, random_state=0, **shared).fit(images)

    def ours() -> object:
        same = {
            "persistent": True,
            "optimizer": "sgd",
            "schedule": "constant",
            "device": "cpu",
            "precision": precision,
        }
        return reprlab.fit("rbm", corpus, hidden=hidden, epochs=epochs, **shared, **same)

    return np.min([(seconds(theirs), seconds(ours)) for _ in range(repeats)], axis=0) / epochs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=10_000)
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--precision", default="auto", choices=["auto", "float32", "bfloat16"])
    arguments = parser.parse_args()
    images = synthetic_images(arguments.examples)
    print(
        f"{len(images):,} x {PIXELS} float32, one thread, PCD-1, SGD at {LEARNING_RATE} "
        f"(ours with momentum), {arguments.epochs} epochs, best of {arguments.repeats}.\n"
    )
    print(
        "| Hidden | Batch | scikit-learn, s/epoch | `rbm`, s/epoch | Times as fast |\n|---|---|---|---|---|"
    )
    torch.set_num_threads(1)
    with threadpool_limits(1):
        for hidden, batch_size in SETTINGS:
            theirs, ours = compare(
                images, hidden, batch_size, arguments.epochs, arguments.repeats, arguments.precision
            )
            print(f"| {hidden} | {batch_size} | {theirs:.3f} | {ours:.3f} | {theirs / ours:.2f} |")


if __name__ == "__main__":
    main()
