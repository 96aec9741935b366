"""What `init` finds out before it writes params.yaml: stop words, the encoder, and the time to expect."""

import math
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import reprlab
from pipeline.workspace.starter import search_encoder
from reprlab.data.corpus import Corpus
from reprlab.errors import InputError
from reprlab.models.base import Context, Model
from reprlab.models.building import fit_in_context
from reprlab.nn import hub

TRIAL_ROWS = 5000
AHEAD_CHARACTERS = 15_000


def choose_stop_words(entry: dict[str, Any], corpus: Corpus) -> tuple[Any, str]:
    """Train a small DocNADE with and without the stop list, and compare the two on validation.

    Args:
        entry: The corpus's keys.
        corpus: The corpus, read with the default stop list.

    Returns:
        The value for `stop_words`, and a sentence that says why. Without labels there is no sentence.
    """
    if not any(corpus.validation.labels()) or corpus.schema.tokenizer != "unicode":
        return "auto", ""
    with_stop_words = reprlab.read_corpus(**entry, stop_words=None)
    if with_stop_words.vocabulary == corpus.vocabulary:
        return "auto", ""
    score_without, score_with = _small_docnade_score(corpus), _small_docnade_score(with_stop_words)
    verdict = "kept" if score_with > score_without else "removed"
    return None if score_with > score_without else "auto", (
        f"Stop words are {verdict}: on validation, a small DocNADE's mean of retrieval and accuracy is "
        f"{score_with:.3f} with them and {score_without:.3f} without."
    )


def _small_docnade_score(corpus: Corpus) -> float:
    """Train a small DocNADE, and return the mean of its retrieval and accuracy on validation."""
    from reprlab.evaluation import assess
    from reprlab.evaluation.catalogue import TASKS
    from reprlab.evaluation.cross_validation import choosing_score
    from reprlab.evaluation.settings import EvaluationSettings

    small = replace(corpus, train=corpus.train.sample(TRIAL_ROWS, 0))
    options = {"hidden": 100, "epochs": 10, "min_steps": 150, "validate_every": 0, "device": "cpu"}
    model = fit_in_context("docnade", small, options, Context())
    skipped_tasks = [name for name in TASKS if name not in ("retrieval", "classification")]
    settings = EvaluationSettings(skip=skipped_tasks, probe_strengths=[10], max_held_out=2000)
    metrics = assess(model, small, settings, ("validation",)).metrics["validation"]
    return sum(choosing_score(metrics, name) for name in ("ir_precision", "accuracy") if name in metrics) / 2


def fetch_encoder(name: str, corpus: Corpus) -> tuple[str | None, str]:
    """Return the encoder that `name` (or `auto`) stands for, or None if it cannot be had; and a sentence."""
    from reprlab.models.baselines.sentence_encoder import choose_encoder

    try:
        chosen = choose_encoder(corpus.train.texts) if name == "auto" else name
        for_search = str(search_encoder(chosen))
        for encoder in () if Path(chosen).is_dir() else {chosen, for_search}:
            hub.locate(encoder, None)
    except InputError as error:
        cause = str(error).removeprefix("encoder: ")
        return (
            None,
            f"The field has no sentence encoder, which often wins: {cause}\nThe other runs need no network.",
        )
    search_note = f", and for search {for_search}" if for_search != chosen else ""
    return chosen, f"The sentence encoder is {chosen}{search_note}."


@contextmanager
def encoding_ahead(encoder: str | None, corpus: Corpus) -> Iterator[None]:
    """While the block keeps one core busy, encode the corpus into the cache. The first advice needs that."""
    done, texts = threading.Event(), sorted(corpus.train.texts, key=len)

    def encode(model: Model) -> None:
        start = 0
        while start < len(texts) and not done.is_set():
            step = max(1, AHEAD_CHARACTERS // max(1, len(texts[start])))
            model.encode_known(texts[start : start + step])
            start += step

    with ThreadPoolExecutor(1) as pool:  # a fault in there is left for the run to meet and explain
        with suppress(InputError):
            shortest = replace(
                corpus, train=corpus.train.take(np.argmin([corpus.train.documents.lengths], axis=1))
            )
            # It has just been fetched, so the hub need not be asked again.
            options = {"encoder": encoder, "revision": encoder and hub.cached_commit(encoder, None)}
            model = encoder and fit_in_context("sentence_encoder", shortest, options, Context())
            if model and model.metadata["runtime"] != "torch":  # torch's seeds are shared by all threads
                pool.submit(encode, model)
        try:
            yield
        finally:
            done.set()


def expected_time(corpus: Corpus, encoder: str | None) -> str:
    """Return a rough time for the first run of the field, from the corpus's size and this machine's speed."""
    from stages.costs import cores

    matrix = np.ones((700, 700), np.float32)
    with threadpool_limits(1):
        rate = 2 * len(matrix) ** 3 / min(_product_seconds(matrix) for _ in range(3))
    splits = corpus.splits.values()
    rows, words = sum(map(len, splits)), sum(len(split.documents.tokens) for split in splits)
    classes = len({label for labels in corpus.train.labels() for label in labels})
    # Operations, fitted to timed runs: the networks, the word models, the probes and the encoder.
    work = 6e12 + 3e8 * min(rows, 50_000) + 8e6 * words + 7e6 * min(rows, 100_000) * classes
    if encoder:
        pieces = 100_000 + sum(min(8192, len(text) // 4 + 2) for split in splits for text in split.texts)
        work += pieces * 1.9e7 * (1 if encoder == hub.DEFAULT_ENCODER else 2)
    seconds = work / rate / min(cores(), 4)
    if encoder and classes:  # three folds of fine-tuning, one after another
        seconds += (
            3
            * min(200_000, sum(min(160, len(text) // 4 + 2) for text in corpus.train.texts) * 3)
            * 6e7
            / rate
        )
    return duration(seconds)


def duration(seconds: float) -> str:
    """Return a rough time in words."""
    return f"{10 * math.ceil(seconds / 10)} seconds" if seconds < 170 else f"{round(seconds / 60)} minutes"


def _product_seconds(matrix: np.ndarray) -> float:
    started = time.perf_counter()
    matrix @ matrix
    return time.perf_counter() - started
