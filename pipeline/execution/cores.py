"""How the cores are shared: threads within a stage, and stages side by side."""

import os
from contextlib import suppress

from reprlab.errors import InputError
from reprlab.files import read_json
from stages import costs, paths

# Of the training split's arrays: four million words. Below it, a model's products are too small to share out.
SMALL_CORPUS_BYTES = 16 << 20
# Each takes up to a gigabyte of memory.
MAX_SIDE_BY_SIDE = 4


def threads_for(job: str | None) -> int | None:
    """Return a job's threads: `OMP_NUM_THREADS` if set, None (all) on a large corpus, and otherwise one.

    The corpus decides, so a small job's bytes depend neither on what else is due nor on the number of cores.
    """
    if asked := _number("OMP_NUM_THREADS"):
        return asked
    with suppress(InputError, KeyError):  # the stage reports a missing plan, and skips an empty one
        corpus = paths.CORPORA / read_json(paths.plan("train", job))["corpus"]
        if sum(file.stat().st_size for file in corpus.glob("train.*.npy")) >= SMALL_CORPUS_BYTES:
            return _number("REPRLAB_THREADS")  # its share, in a flow with several jobs
    return 1


def side_by_side(job: str) -> int:
    """Return how many jobs like this one may compute at once: `REPRLAB_JOBS`, or what the cores hold."""
    fitting = costs.cores() // (threads_for(job) or costs.cores())
    return _number("REPRLAB_JOBS") or max(1, min(MAX_SIDE_BY_SIDE, fitting))


def _number(variable: str) -> int | None:
    value = os.environ.get(variable, "").partition(",")[0].strip()  # OpenMP allows a list
    if value and not (value.isdecimal() and int(value)):
        raise InputError(f"{variable} must be a whole number from 1, not {value!r}.")
    return int(value) if value else None
