"""Every task and metric that the files under tasks/ declare."""

from importlib import import_module

from reprlab.errors import InputError, suggest
from reprlab.evaluation.assessment import CROSS_VALIDATED, NOVEL
from reprlab.evaluation.settings import TASK_MODULES
from reprlab.evaluation.task import DECLARED, Metric

for _module in TASK_MODULES.values():
    import_module(_module)

TASKS = dict(sorted(DECLARED.items(), key=lambda item: (item[1].order, item[0])))
# In the order of the leaderboard's columns.
METRICS = dict(
    sorted(
        (item for task in TASKS.values() for item in task.metrics.items()), key=lambda item: item[1].column
    )
)
# Unless params.yaml names a metric, the first of these that a run has ranks it.
RANKING = tuple(
    name for _, name in sorted((m.priority, name) for name, m in METRICS.items() if m.priority is not None)
)


def plain_name(metric: str) -> str:
    """Return a metric's name without the prefix that says which rows it is of, as in `cv_accuracy`."""
    return metric if metric in METRICS else metric.removeprefix(CROSS_VALIDATED).removeprefix(NOVEL)


def base_name(metric: str) -> str:
    """Return a metric's name without the label column that ends a name such as `accuracy_topic`."""
    stems = (
        name
        for name, declared in METRICS.items()
        if declared.per_label_column and metric.startswith(f"{name}_")
    )
    return metric if metric in METRICS else next(stems, metric)


def find_metric(metric: str) -> Metric:
    """Return the declaration of the metric with this name, or raise InputError with the nearest name."""
    if base_name(metric) not in METRICS:
        raise InputError(f"no metric called {metric!r} ranks runs. {suggest(metric, METRICS)}")
    return METRICS[base_name(metric)]


def checked_metric(metric: str) -> str:
    """Return the name as it is, or raise InputError unless it is that of a metric which may rank runs."""
    if reason := find_metric(metric).unranked:
        raise InputError(f"{metric} cannot choose among runs, because {reason}.")
    return metric


def written(metric: str, value: float | None) -> str:
    """Return a value of this metric as tables show it, and nothing for None."""
    digits = METRICS.get(base_name(plain_name(metric)), Metric).digits
    return "" if value is None else f"{value:.{digits}f}"
