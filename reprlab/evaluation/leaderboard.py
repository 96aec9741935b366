"""The leaderboard for models in a notebook."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from reprlab.data.corpus import Corpus
from reprlab.errors import InputError
from reprlab.evaluation import assess
from reprlab.evaluation.assessment import NOVEL
from reprlab.evaluation.catalogue import METRICS, RANKING, find_metric
from reprlab.evaluation.outcome import Outcome
from reprlab.evaluation.ranking import Standing, judge
from reprlab.evaluation.settings import EvaluationSettings
from reprlab.metrics.uncertainty import Scores
from reprlab.models.base import Model


def compare(
    models: Mapping[str, Model] | Iterable[Model],
    corpus: Corpus,
    *,
    rank_by: str | None = None,
    **protocol: Any,
) -> pd.DataFrame:
    """Score models on one corpus, rank them on validation, and say which differences are real on test.

    Args:
        models: Trained models by name, or a list of models of different kinds.
        corpus: The corpus to score them on. A model with another vocabulary reads its text.
        rank_by: The metric that ranks them; by default, as in a workspace.
        protocol: Keys of `evaluation` in params.yaml.

    Returns:
        A row per model, best first. Each main metric has its test value, and `<metric>_low`, `_high` and
        `_verdict`: `best`, `tied`, `ahead` or `behind`. The columns `rank`, `verdict` and `validation`
        are of the metric in `ranked_by`.

    Example:
        >>> reprlab.compare({"words": words, "fused": fused}, corpus)[["ir_precision", "verdict"]]
    """
    listed = (
        list(models.items()) if isinstance(models, Mapping) else [(model.name, model) for model in models]
    )
    if not listed or len(dict(listed)) < len(listed):
        raise InputError('Give at least one model, and each its own name: {"a": first, "b": second}.')
    settings, ranking = EvaluationSettings.parse(protocol, "evaluation"), [*filter(None, [rank_by]), *RANKING]
    shown = [
        name
        for name in dict.fromkeys([*ranking[: bool(rank_by)], *METRICS])
        if name == rank_by or find_metric(name).headline
    ]
    standings: dict[str, dict[str, Standing]] = {}
    contests: defaultdict[tuple[Any, ...], dict[str, Scores | None]] = defaultdict(dict)
    for name, model in listed:
        found = assess(model, _as_read_by(model, corpus), settings)
        outcome = Outcome([found.metrics], [model.metadata | found.details], [found.per_example.__getitem__])
        standings[name] = outcome.standings()
        for metric in filter(found.metrics["validation"].__contains__, dict.fromkeys(shown + ranking)):
            declared = find_metric(metric)
            scores = outcome.scores("test", metric) if metric in found.metrics["test"] else None
            vocabulary = tuple(model.vocabulary) if declared.measure == "likelihood" else ()
            contests[metric, model.saw_labels, found.details.get(declared.compares_within or ""), vocabulary][
                name
            ] = scores
    for (metric, *_), members in contests.items():
        judge(
            metric,
            {name: standings[name][metric] for name in members},
            {n: s for n, s in members.items() if s},
        )
    table = pd.DataFrame(
        [_row(name, model, standings[name], ranking, shown) for name, model in listed]
    ).set_index("run")
    order = table["ranked_by"].map(lambda metric: [*ranking, ""].index(metric))
    return table.assign(order=order).sort_values(["saw_labels", "order", "rank"]).drop(columns="order")


def _as_read_by(model: Model, corpus: Corpus) -> Corpus:
    if model.schema.kind != "text" or model.vocabulary == corpus.vocabulary:
        return corpus
    splits: Any = (
        replace(split, items=model.schema.prepare(split.texts)) for split in corpus.splits.values()
    )
    return Corpus(model.schema, *splits)


def _row(
    name: str, model: Model, own: dict[str, Standing], ranking: list[str], shown: list[str]
) -> dict[str, Any]:
    ranked_by = next((metric for metric in ranking if "validation" in own.get(metric, {})), "")
    first = own.get(ranked_by, {})
    row = {"run": name, "model": model.name, "saw_labels": model.saw_labels, "ranked_by": ranked_by}
    row |= {
        "rank": first.get("rank"),
        "verdict": first.get("standing"),
        "validation": first.get("validation"),
    }
    if "cross_validation" in first:
        row["cross_validation"] = first["cross_validation"]
    row |= {NOVEL + m: own[NOVEL + m].get("test") for m in shown if NOVEL + m in own}
    keys = {"": "test", "_low": "low", "_high": "high", "_verdict": "standing"}
    return row | {m + suffix: own[m].get(key) for m in shown if m in own for suffix, key in keys.items()}
