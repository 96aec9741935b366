"""Documents a second on one thread, tokenising included, for MiniLM's back ends and its small stand-ins.

Give it a finished workspace of the field study. It needs the extra `bench` and the model hub.
"""

import argparse
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ |= {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false", "RAYON_NUM_THREADS": "1"}

import numpy as np

import reprlab
from reprlab.metrics.labels import indicator
from reprlab.metrics.retrieval import precision
from reprlab.nn.hub import DEFAULT_ENCODER, HubEncoder

Encode = Callable[[list[str]], np.ndarray]
TIMED_TEXTS = 1000


def rate(encode: Encode, texts: list[str]) -> float:
    encode(texts[:32])
    began, rounds = time.process_time(), 0
    while time.process_time() - began < 1:
        encode(texts)
        rounds += 1
    return rounds * len(texts) / (time.process_time() - began)


def onnx_encoder(file: str, tokenizer: Any) -> Encode:
    import onnxruntime
    from huggingface_hub import hf_hub_download

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download("Xenova/all-MiniLM-L6-v2", file), settings)

    def encode(texts: list[str]) -> np.ndarray:
        order, vectors = np.argsort([len(text) for text in texts]), np.zeros((len(texts), 384), np.float32)
        for rows in np.array_split(order, -(-len(texts) // 32)):
            batch = tokenizer(
                [texts[r] for r in rows], padding=True, truncation=True, max_length=256, return_tensors="np"
            )
            states = session.run(None, dict(batch))[0]
            vectors[rows] = (states * batch["attention_mask"][..., None]).sum(axis=1)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    return encode


def back_ends(texts: list[str]) -> None:
    plain, halved = (HubEncoder(DEFAULT_ENCODER, None, "cpu", kind) for kind in ("float32", "bfloat16"))
    encoders: dict[str, Encode] = {
        "reprlab, float32": lambda rows: plain.encode(rows, "auto", None),
        "reprlab, bfloat16": lambda rows: halved.encode(rows, "auto", None),
        "sentence-transformers": plain.network.encode,
        "ONNX, float32": onnx_encoder("onnx/model.onnx", plain.tokenizer),
        "ONNX, int8": onnx_encoder("onnx/model_quantized.onnx", plain.tokenizer),
    }
    exact = plain.network.encode(texts[:200])
    print("| Back end | Documents a second | Lowest cosine to float32 |\n|---|---|---|")
    for name, encode in encoders.items():
        print(
            f"| {name} | {rate(encode, texts):,.0f} | {(encode(texts[:200]) * exact).sum(axis=1).min():.4f} |"
        )


def stand_ins(workspace: Path, corpora: list[str]) -> None:
    from model2vec.distill import distill

    minilm, static = HubEncoder(DEFAULT_ENCODER, None, "cpu").network, distill(DEFAULT_ENCODER, device="cpu")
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
    parser.add_argument("workspace", type=Path)
    workspace = parser.parse_args().workspace
    back_ends(reprlab.Corpus.load(workspace / "artifacts/corpora/banking77").test.texts[:TIMED_TEXTS])
    stand_ins(workspace, ["newsgroups", "trec6", "tmntitle", "banking77", "r8"])


if __name__ == "__main__":
    main()
