"""Documents a second on one thread, tokenising included, for MiniLM's back ends and its small stand-ins.

Give it a finished workspace of the field study. It needs the extra `bench` and the model hub.
"""

import argparse
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

os.environ |= {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false", "RAYON_NUM_THREADS": "1"}

import numpy as np

import reprlab
from benchmarks.corpora import read
from reprlab.metrics.labels import indicator
from reprlab.metrics.retrieval import precision
from reprlab.nn.hub import DEFAULT_ENCODER, locate
from reprlab.nn.onnx_encoder import OnnxEncoder
from reprlab.nn.torch_encoder import TorchEncoder

Encode = Callable[[list[str]], np.ndarray]
TIMED_TEXTS = 1000


def rate(encode: Encode, texts: list[str]) -> float:
    encode(texts[:32])
    began, rounds = time.process_time(), 0
    while time.process_time() - began < 1:
        encode(texts)
        rounds += 1
    return rounds * len(texts) / (time.process_time() - began)


def back_ends(texts: list[str]) -> None:
    folder, revision = locate(DEFAULT_ENCODER, None)
    plain = TorchEncoder(folder, "cpu")
    runtimes = {
        "torch": plain,
        "onnx": OnnxEncoder(folder, revision, False),
        "onnx_int8": OnnxEncoder(folder, revision, True),
    }
    encoders: dict[str, Encode] = {"sentence-transformers": plain.network.encode}
    encoders |= {name: partial(own.encode, pooling="auto", max_tokens=None) for name, own in runtimes.items()}
    exact = plain.network.encode(texts[:200])
    print("| Runtime | Documents a second | Lowest cosine to float32 |\n|---|---|---|")
    for name, encode in encoders.items():
        print(
            f"| {name} | {rate(encode, texts):,.0f} | {(encode(texts[:200]) * exact).sum(axis=1).min():.4f} |"
        )


def stand_ins(workspace: Path, corpora: list[str]) -> None:
    from model2vec.distill import distill

    minilm, static = (
        TorchEncoder(locate(DEFAULT_ENCODER, None)[0], "cpu").network,
        distill(DEFAULT_ENCODER, device="cpu"),
    )
    print("\n| Corpus | MiniLM | `student` | In MiniLMs | model2vec | Its retrieval |\n" + "|---" * 6 + "|")
    for name in corpora:
        corpus = reprlab.Corpus.load(workspace / "artifacts/corpora" / name)
        student, texts = (
            reprlab.load(workspace / f"artifacts/models/{name}_student"),
            corpus.test.texts[:TIMED_TEXTS],
        )
        slow, ours = rate(minilm.encode, texts[:300]), rate(student.encode, texts)
        classes = sorted(
            {label for split in corpus.splits.values() for row in split.labels() for label in row}
        )
        sides = (
            (static.encode(s.texts).astype(np.float32), indicator(s.labels(), classes))
            for s in (corpus.test, corpus.train)
        )
        found = precision(*next(sides), *next(sides), [0.02]).mean()
        theirs = rate(static.encode, texts)
        print(f"| {name} | {slow:,.0f} | {ours:,.0f} | {ours / slow:.0f} | {theirs:,.0f} | {found:.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path, nargs="?", help="Without one, only the runtimes are timed.")
    workspace = parser.parse_args().workspace
    back_ends(read("banking77").test.texts[:TIMED_TEXTS])
    if workspace:
        stand_ins(workspace, ["newsgroups", "trec6", "banking77", "r8"])


if __name__ == "__main__":
    main()
