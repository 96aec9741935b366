"""The keys of `evaluation` in params.yaml, which are the same for every model."""

from pathlib import Path
from pkgutil import iter_modules
from typing import Annotated

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt

from reprlab.errors import suggest
from reprlab.models.capabilities import Effort
from reprlab.options import Options

# Each task's module, by the task's name, which is that of its file.
TASK_MODULES = {
    module.name: f"{__package__}.tasks.{module.name}"
    for module in iter_modules([Path(__file__).with_name("tasks")])
}


def _known_task(name: str) -> str:
    if name not in (known := [*TASK_MODULES, "pictures"]):
        raise ValueError(f"no task is called {name!r}. {suggest(name, known)}")
    return name


TaskName = Annotated[str, AfterValidator(_known_task)]


class EvaluationSettings(Options):
    """How every run is scored."""

    # Seeds the order in which a bag of words is scored, the two samples below, and the random topics.
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    # The share of the training documents at which `ir_precision` is read.
    retrieval_fraction: Annotated[float, Field(gt=0, le=1)] = 0.02
    # The probe's values of `C`.
    probe_strengths: Annotated[list[PositiveFloat], Field(min_length=1)] = [1.0, 10.0, 100.0, 1000.0]
    # Words for each topic.
    top_words: Annotated[int, Field(ge=2, le=1000)] = 10
    # How many topics are scored. `null` is each model's own number.
    topic_count: PositiveInt | None = 20
    # A larger held-out split is scored on a sample, the same for every model.
    max_held_out: PositiveInt = 20_000
    # The same limit for the retrieval index, the probe's training rows and the reference text.
    max_train: PositiveInt = 100_000
    # The steps of annealed importance sampling.
    ais_steps: Annotated[int, Field(gt=0, le=10**8)] = Effort.ais_steps
    # Its chains.
    ais_chains: Annotated[int, Field(ge=2, le=10**6)] = Effort.ais_chains
    # Draws for each example, for a bound on the likelihood.
    latent_samples: Annotated[int, Field(gt=0, le=10**6)] = Effort.samples
    # Tasks to leave out. `pictures` leaves out the pictures of the report.
    skip: list[TaskName] = Field(default_factory=list)
