"""The optional sections of params.yaml: what to sweep, and what to promote."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveInt, model_validator

from reprlab.evaluation.catalogue import checked_metric
from reprlab.options import Options

Metric = Annotated[str, AfterValidator(checked_metric)]


class Range(Options):
    """The values from `low` to `high` for a sweep. They are whole numbers if both ends are written so."""

    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _ascends(self) -> Self:
        if not self.low < self.high or (self.log and self.low <= 0):
            raise ValueError("low must be below high, and above 0 on a log scale")
        return self


Space = dict[str, Annotated[list[Any], Field(min_length=1)] | Range]


def corners(space: Space) -> Iterator[tuple[str, Any]]:
    """Yield each option of `space` with each of its choices, or with both ends of its range."""
    for option, values in space.items():
        for value in (values.low, values.high) if isinstance(values, Range) else values:
            yield option, value


class Sweep(Options):
    """The `sweep` section: the metric to optimise, and for each run the option values to search."""

    metric: Metric
    # For each run, so that no model gets a larger budget than another.
    trials: PositiveInt = 20
    prune: bool = True
    # How many trials of a run are proposed before any of them is known.
    parallel: PositiveInt = 1
    spaces: Annotated[dict[str, Annotated[Space, Field(min_length=1)]], Field(min_length=1)]


class Promotion(Options):
    """The `promotion` section: the jobs that get a champion in MLflow's registry."""

    # Each is challenged by the run that the advice names for it.
    jobs: Annotated[list[Literal["routing", "search", "topics"]], Field(min_length=1)] = [
        "routing",
        "search",
        "topics",
    ]
    # In the place of `jobs`, one champion by this metric.
    metric: Metric | None = None
    # By how much a model must beat the holder.
    margin: NonNegativeFloat = 0.0
    # The candidates. By default they are those of the advice, or with `metric` the runs that saw no labels.
    runs: list[str] | None = None

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if self.metric and "jobs" in self.model_fields_set:
            raise ValueError("give jobs or metric, and not both")
        return self
