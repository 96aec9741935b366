"""A metric again, from the stored scores of each document, in every bootstrap resample."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from reprlab.evaluation.catalogue import METRICS, base_name
from reprlab.metrics.uncertainty import bootstrap_weights


def resample(metric: str, examples: Mapping[str, list[Any]]) -> tuple[np.ndarray | None, int]:
    """Recompute a metric on resamples of the documents.

    Args:
        metric: Its name.
        examples: A split's columns of per-document scores.

    Returns:
        Its value in each resample, or None if it is not over documents; and how many documents count.
    """
    declared = METRICS.get(base := base_name(metric))
    if not declared or not declared.scores:
        return None, 0
    columns = [examples[name + metric.removeprefix(base)] for name in declared.scores]
    # NaN or None marks a row that took no part.
    rows = [row for row, value in enumerate(columns[0]) if value is not None and value == value]
    chosen = [[column[row] for row in rows] for column in columns]
    arrays = (column if isinstance(column[0], list) else np.array(column) for column in chosen)
    return np.nan_to_num(declared.formula(*arrays, bootstrap_weights(len(rows)))), len(rows)
