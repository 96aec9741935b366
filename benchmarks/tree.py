"""DocNADE's training speed under `next_word`: the binary tree against the full softmax.

Whole steps are timed, optimiser included, on one thread and by the processor time that they use.
"""

import time

import numpy as np
import torch

from reprlab.data.corpus import Corpus, Split
from reprlab.data.packed import Packed
from reprlab.data.schema import Schema
from reprlab.models.base import Context
from reprlab.models.building import fit_in_context

WORDS, HIDDEN, BATCH, MEAN_LENGTH = 50_000, 200, 100, 50
# Steps per epoch. The first epoch warms up and the second is timed.
STEPS = {"softmax": 2, "tree": 40}


def zipf_corpus(documents: int) -> Corpus:
    rng, weights = np.random.default_rng(0), 1 / np.arange(1, WORDS + 1)

    def split(count: int) -> Split:
        lengths = 1 + rng.poisson(MEAN_LENGTH - 1, count)
        tokens = rng.choice(WORDS, lengths.sum(), p=weights / weights.sum())
        table = {"id": [str(row) for row in range(count)], "text": [""] * count}
        return Split(Packed.from_lengths(tokens, lengths), table, ())

    return Corpus(Schema("text", [f"w{word}" for word in range(WORDS)]), split(documents), split(0), split(0))


def tokens_per_second(output: str) -> float:
    corpus, epoch_ends = zipf_corpus(STEPS[output] * BATCH), []
    options = {"objective": "next_word", "output": output, "hidden": HIDDEN, "batch_size": BATCH}
    context = Context(on_epoch=lambda row: epoch_ends.append(time.process_time()))
    fit_in_context("docnade", corpus, options | {"epochs": 2, "device": "cpu"}, context)
    return len(corpus.train.documents.tokens) / (epoch_ends[1] - epoch_ends[0])


def main() -> None:
    torch.set_num_threads(1)
    speeds = {output: tokens_per_second(output) for output in STEPS}
    print(f"{WORDS:,} words, {HIDDEN} hidden units, batches of {BATCH} documents of {MEAN_LENGTH} words\n")
    print("| Output | Tokens per second | Ratio |\n|---|---|---|")
    for output, speed in speeds.items():
        print(f"| {output} | {speed:,.0f} | {speed / speeds['softmax']:.1f} |")


if __name__ == "__main__":
    main()
