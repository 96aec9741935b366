"""Two runs, paired document by document."""

from typing import Any

from pipeline.report.seeds import Seeds
from reprlab.errors import InputError
from reprlab.evaluation.catalogue import METRICS, find_metric
from reprlab.metrics.uncertainty import LEVEL, interval


def compare_records(
    first: str, a: Seeds, second: str, b: Seeds, metrics: list[str] | None, split: str
) -> list[dict[str, Any]]:
    """Return, for each of the `metrics` on this `split`, two runs' means, their difference and a verdict.

    `a` and `b` are their results, and `first` and `second` their names.
    """
    if a.first.rows_hash != b.first.rows_hash:
        raise InputError(f"{first} and {second} differ in their documents or splits, so they do not compare.")
    a_metrics, b_metrics = a.names(split), b.names(split)
    shared = [name for name in METRICS if METRICS[name].headline and name in a_metrics and name in b_metrics]
    if not (metrics or shared):
        raise InputError(f"{first} and {second} have no {split} figure in common.")
    rows = []
    for metric in metrics or shared:
        sign = find_metric(metric).sign
        if metric not in a_metrics or metric not in b_metrics:
            raise InputError(f"{second if metric in a_metrics else first} has no {split} {metric}.")
        same_choosing_score = split == "validation" and a.choosing_name(metric) == b.choosing_name(metric)
        name = a.choosing_name(metric) if same_choosing_score else metric
        row: dict[str, Any] = {"metric": metric, "first": a.mean(split, name), "second": b.mean(split, name)}
        row |= {"cross_validated": True} if name != metric else {}
        row |= {"seeds": [len(a.records), len(b.records)]}
        if a.kind(metric) != b.kind(metric):
            row["verdict"] = f"not comparable: {a.kind(metric)} against {b.kind(metric)}"
        elif gap := interval(a.scores(split, name), b.scores(split, name)):
            better = first if sign * gap.value > 0 else second
            row |= {"difference": gap.value, "low": gap.low, "high": gap.high, "p": gap.p}
            row["verdict"] = f"{better} is better" if gap.p < LEVEL else "cannot be told apart"
        else:
            row["verdict"] = "needs several seeds of both"
        rows.append(row)
    return rows
