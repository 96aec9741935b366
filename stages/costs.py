"""What a training cost, and on what. It differs from run to run, so it is kept out of all that DVC hashes."""

import os
import platform
import resource
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from reprlab.files import read_json, write_json
from stages.workspace import HERE

FORMAT_VERSION = 1
SPEED_TEXTS, SPEED_SECONDS = 1000, 0.7


def read(fingerprint: str) -> dict[str, Any]:
    """Return the costs of the model with this `fingerprint`; empty if it was trained in another workspace."""
    path = HERE.state("costs", f"{fingerprint}.json")
    return read_json(path) if path.exists() else {}


@contextmanager
def measured(fingerprint: str, *, resumed: bool) -> Iterator[None]:
    """Save the block's time and peak memory under `fingerprint`. A `resumed` training gets no time."""
    started = time.perf_counter()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    # The time of a resumed training is only that of its last part.
    seconds = {} if resumed else {"train_seconds": round(time.perf_counter() - started, 3)}
    costs = {**seconds, "peak_memory_mb": round(peak / 1e6), "threads": threads(), "processor": processor()}
    write_json(HERE.state("costs", f"{fingerprint}.json"), {"format_version": FORMAT_VERSION, **costs})


def measure_speed(fingerprint: str, encode: Callable[[list[str]], object], texts: list[str]) -> None:
    """Time `encode` on a few hundred `texts`, and add that to the costs under this `fingerprint`."""
    sample, done = texts[:: 1 + len(texts) // SPEED_TEXTS], 0
    encode(sample[:1])  # loading is no part of it
    started, size = time.process_time(), 16
    while done < len(sample) and time.process_time() - started < SPEED_SECONDS:
        encode(batch := sample[done : done + size])
        done, size = done + len(batch), 4 * size
    speed = {"documents_per_second": round(done / max(time.process_time() - started, 1e-6), 1)}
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
