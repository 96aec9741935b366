"""How many threads a stage computes with."""

import os
from contextlib import suppress

from reprlab.errors import InputError
from reprlab.files import read_json
from stages.workspace import HERE

# Of the training split's arrays: four million words. Below it, a model's products are too small to share out.
SMALL_CORPUS_BYTES = 16 << 20


def threads_for(job: str | None) -> int | None:
    """Return a job's threads: `OMP_NUM_THREADS` if set, None (all) on a large corpus, and otherwise one.

    The corpus decides, so a small job's bytes depend neither on what else is due nor on the number of cores.
    """
    if asked := number_in("OMP_NUM_THREADS"):
        return asked
    with suppress(InputError, KeyError, OSError):  # it is no training, or a seed that its run does not take
        is_routing = job in ("advise", "route")  # those stages fit routers, for every corpus
        corpora = HERE.corpora.glob("*" if is_routing else read_json(HERE.plan("train", job))["corpus"])
        sizes = (sum(f.stat().st_size for f in corpus.glob("train.*.npy")) for corpus in corpora)
        if max(sizes, default=0) >= SMALL_CORPUS_BYTES:
            return number_in("REPRLAB_THREADS")  # its share, under --jobs
    return 1


def number_in(variable: str) -> int | None:
    """Return the number that an environment `variable` is set to, if it is set."""
    value = os.environ.get(variable, "").partition(",")[0].strip()  # OpenMP allows a list
    if value and not (value.isdecimal() and int(value)):
        raise InputError(f"{variable} must be a whole number from 1, not {value!r}.")
    return int(value) if value else None
