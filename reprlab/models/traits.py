"""What the pipeline needs to know of a kind of model, beyond how it is fitted and how it encodes."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Traits:
    """Facts about a model class. A subclass that states its own states all of them."""

    # Whether it may use labels to choose among a few settings, as a sweep does, while it learns without them.
    selects_on_labels: bool = False
    # Whether it ends by learning from held-out labels too. It is then scored by a fit that has not.
    learns_every_label: bool = False
    # Whether its vectors serve only a router, so that no other task scores them.
    only_routes: bool = False
    # Whether its vectors are so wide that `Vectorizer` keeps them sparse.
    sparse: bool = False
    # What its topics are: the `components` of its vectors, both ends of its hidden `units`, or `clusters`.
    topics_from: Literal["components", "units", "clusters"] | None = None
    # Options that it lowers by itself to what the data allows, so that no value of theirs is too large.
    limited_by_data: tuple[str, ...] = ()
    # What users would call it, if it is a usual choice. The report gives the winner's margin over it.
    baseline: str | None = None
    # The pipeline starts with the runs of tier 1, which win often and cost little, and then those of tier 2.
    tier: int | None = None
    # Whether a split's vectors take long enough to be cached for the other stages and runs that read them.
    shares_vectors: bool = False
    # The threads that train it on a small corpus. The number is fixed, so that the cores change no byte.
    threads: int = 1
