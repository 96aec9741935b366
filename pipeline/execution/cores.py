"""How many threads a stage computes with."""

import os
from contextlib import suppress

from reprlab.errors import InputError
from reprlab.files import read_json
from stages.workspace import HERE

# Of the training split's arrays: four million words. Below it, a model's products are too small to share out.
SMALL_CORPUS_BYTES = 16 << 20


def threads_for(stage: str, job: str = "") -> int | None:
    """Return a stage's threads: `OMP_NUM_THREADS` if set, None (all) on a large corpus, and else mostly one.

    The corpus and the model decide, so a small job's bytes depend neither on what else is due nor on the
    number of cores.
    """
    if asked := number_in("OMP_NUM_THREADS"):
        return asked
    with suppress(InputError, KeyError, OSError):  # it is no training, or a seed that its run does not take
        # Those two stages fit routers, for every corpus.
        plan = {"corpus": "*"} if stage in ("advise", "route") else read_json(HERE.plan("train", job))
        corpora = HERE.corpora.glob(plan["corpus"])
        sizes = (sum(f.stat().st_size for f in corpus.glob("train.*.npy")) for corpus in corpora)
        if max(sizes, default=0) >= SMALL_CORPUS_BYTES:
            return number_in("REPRLAB_THREADS")  # its share, under --jobs
        if stage in ("train", "trial"):
            return int(plan.get("threads", 1))
    return 1


def number_in(variable: str) -> int | None:
    """Return the number that an environment `variable` is set to, if it is set."""
    value = os.environ.get(variable, "").partition(",")[0].strip()  # OpenMP allows a list
    if value and not (value.isdecimal() and int(value)):
        raise InputError(f"{variable} must be a whole number from 1, not {value!r}.")
    return int(value) if value else None
