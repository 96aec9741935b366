"""What a file under tasks/ declares: the capability it needs, its metrics, and how to measure them."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from reprlab.evaluation.assessment import Assessment

# The `limits` of the usual kinds of metric.
SHARE, CORRELATION, POSITIVE = (0.0, 1.0), (-1.0, 1.0), (0.0, np.inf)


def mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the mean of `values` in each resample, which is a row of `weights`."""
    return weights @ values / len(values)


@dataclass(frozen=True)
class Metric:
    """A number that can rank runs. Tables, intervals, the report, MLflow, sweeps and promotion read this."""

    title: str
    # The name of its task, which `task` fills in.
    measure: str = ""
    # 1 where higher is better, and -1 where lower is.
    sign: int = 1
    digits: int = 3
    # Whether the leaderboard has a column for it.
    headline: bool = True
    _: KW_ONLY
    # One sentence that tells a reader what it is.
    definition: str = ""
    # The columns of per-document scores that it comes from. Without any, only seeds give it an interval.
    scores: tuple[str, ...] = ()
    # From those columns and a row of weights per resample, the metric in each resample.
    formula: Callable[..., np.ndarray] = mean
    # The lowest and the highest value that it can take. Its intervals stay within them.
    limits: tuple[float, float] = (-np.inf, np.inf)
    # Columns of the leaderboard go by this, lowest first.
    column: int = 100
    # Unless `rank_by` is set, a run is ranked by its metric with the lowest priority.
    priority: int | None = None
    # Whether further label columns get one each, as in `accuracy_topic`.
    per_label_column: bool = False
    # A key of the results' summary. Runs compete only where it is equal.
    compares_within: str | None = None
    # If it is only shown, and may rank, tune and promote nothing: the reason.
    unranked: str = ""


@dataclass(frozen=True)
class Task:
    """One way of scoring a model."""

    name: str
    needs: type | tuple[type, ...]
    metrics: Mapping[str, Metric]
    # Tasks run by this, lowest first, which is also the order of metrics.json.
    order: int
    run: Callable[[Assessment], None]
    # Tasks whose per-document scores it reads. It is skipped with them.
    after: tuple[str, ...] = ()
    # Whether it is left out where a corpus holds out only queries, and every document was trained on.
    on_unseen_text: bool = False


Measuring = Callable[[Assessment], None]
DECLARED: dict[str, Task] = {}


def task(
    *,
    needs: type | tuple[type, ...],
    order: int = 100,
    after: tuple[str, ...] = (),
    on_unseen_text: bool = False,
    **metrics: Any,
) -> Callable[[Measuring], Measuring]:
    """Declare the decorated function as the task of its file.

    Args:
        needs: The capability that a model must have to be scored, or several of which it needs one.
        order: Its place among the tasks.
        after: Earlier tasks whose scores it reads.
        on_unseen_text: Whether its scores hold only for documents that the model was not trained on.
        metrics: The metrics that it records, by name.

    Returns:
        A decorator that leaves the function as it is.
    """

    def declare(run: Measuring) -> Measuring:
        name = run.__module__.rpartition(".")[2]
        named = {key: replace(metric, measure=name) for key, metric in metrics.items()}
        DECLARED[name] = Task(name, needs, named, order, run, after, on_unseen_text)
        return run

    return declare
