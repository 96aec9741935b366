"""The probe at thousands of classes, on one thread, and what its sparse form gives up.

The rows are made up: each class has six words of its own, and the other words follow Zipf's law.
"""

import argparse
import os
import resource
import time

os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np

import reprlab
from reprlab.data.build import corpus_from_texts
from reprlab.data.corpus import Corpus
from reprlab.evaluation.catalogue import TASKS
from reprlab.routing import linear

WORDS, LENGTH, HELD_OUT = 5000, 10, 1000


def made_up(classes: int, rows: int) -> Corpus:
    rng, zipf = np.random.default_rng(0), 1 / np.arange(1, WORDS + 1)
    labels, shape = np.arange(rows) % classes, (rows, LENGTH)
    own = rng.integers(WORDS, size=(classes, 6))[labels[:, None], rng.integers(6, size=shape)]
    words = np.where(rng.random(shape) < 0.4, own, rng.choice(WORDS, shape, p=zipf / zipf.sum()))
    texts = [" ".join(f"w{word}" for word in row) for row in words]
    return corpus_from_texts(texts, labels.tolist(), validation_size=HELD_OUT, test_size=HELD_OUT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classes", type=int, default=5000)
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--model", default="tfidf")
    parser.add_argument(
        "--max-weights", type=int, default=linear.MAX_WEIGHTS, help="0 forces the sparse form"
    )
    arguments = parser.parse_args()
    linear.MAX_WEIGHTS = arguments.max_weights
    corpus = made_up(arguments.classes, arguments.rows)
    model, began = reprlab.fit(arguments.model, corpus), time.process_time()
    found = reprlab.evaluate(model, corpus, skip=[name for name in TASKS if name != "classification"])
    seconds, peak = time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"Accuracy {found['test']['accuracy']:.3f} in {seconds:.0f} s and {peak * 1024 / 1e9:.2f} GB.")


if __name__ == "__main__":
    main()
