"""What a training cost, and on what. It differs from run to run, so it is kept out of all that DVC hashes."""

import operator
import os
import platform
import resource
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from reprlab import cache
from reprlab.files import read_json, write_json
from stages.workspace import HERE

FORMAT_VERSION = 1
SPEED_TEXTS, SPEED_RUNS, SPEED_SECONDS = 1024, 4, 0.6


def read(fingerprint: str) -> dict[str, Any]:
    """Return the costs of the model with this `fingerprint`; empty if it was trained in another workspace."""
    path = HERE.state("costs", f"{fingerprint}.json")
    return read_json(path) if path.exists() else {}


@contextmanager
def measured(fingerprint: str, *, resumed: bool) -> Iterator[None]:
    """Save the block's time and peak memory under `fingerprint`. A `resumed` training gets no time.

    A sentence encoder's time is left out, since that depends on which run met a text first. The report adds
    it from the encoder's speed.
    """
    started = cache.clocks_without_encoding()
    yield
    # The wall counts the waiting for other stages, and the processor counts every thread.
    spent = min(map(operator.sub, cache.clocks_without_encoding(), started))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    # The time of a resumed training is only that of its last part.
    seconds = {} if resumed else {"train_seconds": round(spent, 3)}
    costs = {**seconds, "peak_memory_mb": round(peak / 1e6), "threads": threads(), "processor": processor()}
    write_json(HERE.state("costs", f"{fingerprint}.json"), {"format_version": FORMAT_VERSION, **costs})


@contextmanager
def timed(*stage: str) -> Iterator[None]:
    """Remember how long a `stage` takes, such as `"train", "docnade"`, without the encoding of new text."""
    started = cache.clocks_without_encoding()[0]
    yield
    cache.remember(["seconds", *stage], cache.clocks_without_encoding()[0] - started)


def last_seconds(*stage: str) -> float | None:
    """Return what `timed` last measured for a `stage`, if it has run here."""
    return cache.recall(["seconds", *stage])


def measure_speed(fingerprint: str, encode: Callable[[list[str]], object], texts: list[str]) -> None:
    """Time `encode` on a sample of `texts`, and add that to the costs under this `fingerprint`.

    An encoder puts texts of one length into a batch, so the sample is runs of texts that are equally long.
    """
    ordered, size, seconds = sorted(texts, key=len), 1, 0.0
    starts = [len(texts) * (2 * n + 1) // (2 * SPEED_RUNS) for n in range(SPEED_RUNS)]
    with cache.bypassed():
        encode(ordered[:1])  # loading is no part of it
        while seconds < SPEED_SECONDS / 3 and size <= SPEED_TEXTS // SPEED_RUNS:
            sample = [text for start in starts for text in ordered[start : start + size]]
            started = time.process_time()
            encode(sample)
            seconds, size = time.process_time() - started, 4 * size
    # A few texts are far longer than any in the sample.
    share = sum(map(len, sample)) / max(1, sum(map(len, texts)))
    speed = {"encode_seconds": round(max(seconds / share, 1e-3), 3)}
    speed["documents_per_second"] = round(len(texts) / speed["encode_seconds"], 1)
    write_json(
        HERE.state("costs", f"{fingerprint}.json"),
        {"format_version": FORMAT_VERSION, **read(fingerprint), **speed},
    )


def cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def threads() -> int:
    """Return the number of threads that this process computes with."""
    torch = sys.modules.get("torch")
    return torch.get_num_threads() if torch else int(os.environ.get("OMP_NUM_THREADS") or cores())


def processor() -> str:
    """Return the processor's model name, or its architecture where that is unknown."""
    lines = Path("/proc/cpuinfo").read_text(encoding="utf-8").splitlines() if sys.platform == "linux" else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())
