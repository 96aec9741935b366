"""A figure again, from the stored scores of each document, in every bootstrap resample."""

from collections.abc import Callable, Mapping
from itertools import chain
from typing import Any

import numpy as np

from reprlab.evaluation.figures import base_name
from reprlab.metrics import classification, clustering, correlation
from reprlab.metrics.labels import indicator
from reprlab.metrics.uncertainty import bootstrap_weights


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ values / len(values)


def _f1_macro(gold: Any, predicted: Any, weights: np.ndarray) -> np.ndarray:
    classes = sorted(set(chain(*gold, *predicted)))
    return classification.f1_macro(indicator(gold, classes), indicator(predicted, classes), weights)


# The columns that each figure needs, and the figure from those columns and the weights.
_FORMULAS: dict[str, tuple[tuple[str, ...], Callable[..., np.ndarray]]] = {
    **{name: ((name,), _mean) for name in ("ir_precision", "accuracy", "date_error")},
    "f1_macro": (("labels", "predicted"), _f1_macro),
    "nmi": (("cluster", "class"), clustering.nmi),
    "purity": (("cluster", "class"), clustering.purity),
    "nll": (("log_likelihood",), lambda nats, weights: -_mean(nats, weights)),
    "perplexity": (("log_likelihood", "words"), lambda nats, words, w: np.exp(-_mean(nats / words, w))),
    "pearson": (("predicted_score", "score"), correlation.pearson),
    "spearman": (("predicted_score", "score"), correlation.spearman),
    "mse": (("predicted_score", "score"), lambda guess, gold, weights: _mean((guess - gold) ** 2, weights)),
}


def resample(metric: str, examples: Mapping[str, list[Any]]) -> tuple[np.ndarray | None, int]:
    """The figure in each resample, or None if it is not over documents; and the documents that count."""
    base = base_name(metric)
    if base not in _FORMULAS:
        return None, 0
    names, formula = _FORMULAS[base]
    columns = [examples[name + metric.removeprefix(base)] for name in names]
    # NaN or None marks a row that took no part.
    rows = [row for row, value in enumerate(columns[0]) if value is not None and value == value]
    chosen = [[column[row] for row in rows] for column in columns]
    values = formula(
        *(c if base == "f1_macro" else np.array(c) for c in chosen), bootstrap_weights(len(rows))
    )
    return np.nan_to_num(values), len(rows)
