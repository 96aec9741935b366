"""The leaderboard for models in a notebook."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import pandas as pd

from reprlab.data.corpus import Corpus
from reprlab.errors import InputError
from reprlab.evaluation import assess
from reprlab.evaluation.assessment import NOVEL
from reprlab.evaluation.catalogue import METRICS, RANKING, find_metric
from reprlab.evaluation.outcome import Outcome
from reprlab.evaluation.ranking import Contender, Standing, rank_all
from reprlab.evaluation.settings import EvaluationSettings
from reprlab.files import hash_json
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
    contenders = {}
    for name, model in listed:
        as_read = corpus if model.vocabulary == corpus.vocabulary else corpus.read_by(model.schema)
        assessment = assess(model, as_read, settings)
        details = model.metadata | assessment.details
        outcome = Outcome([assessment.metrics], [details], [assessment.per_example.__getitem__])
        scores, words = partial(outcome.scores, "test"), hash_json(model.vocabulary)
        contenders[name] = Contender(outcome.standings(), scores, "", model.saw_labels, details, words)
    rank_all(contenders)
    rows = [_row(name, model, contenders[name].standings, ranking, shown) for name, model in listed]
    table = pd.DataFrame(rows).set_index("run")
    order = table["ranked_by"].map(lambda metric: [*ranking, ""].index(metric))
    return table.assign(order=order).sort_values(["saw_labels", "order", "rank"]).drop(columns="order")


def _row(
    name: str, model: Model, standings: Mapping[str, Standing], ranking: list[str], shown: list[str]
) -> dict[str, Any]:
    ranked_by = next((metric for metric in ranking if "validation" in standings.get(metric, {})), "")
    main = standings.get(ranked_by, {})
    row = {"run": name, "model": model.name, "saw_labels": model.saw_labels, "ranked_by": ranked_by}
    row |= {
        "rank": main.get("rank"),
        "verdict": main.get("standing"),
        "validation": main.get("validation"),
    }
    if "cross_validation" in main:
        row["cross_validation"] = main["cross_validation"]
    row |= {NOVEL + m: standings[NOVEL + m].get("test") for m in shown if NOVEL + m in standings}
    keys = {"": "test", "_low": "low", "_high": "high", "_verdict": "standing"}
    return row | {
        m + suffix: standings[m].get(key) for m in shown if m in standings for suffix, key in keys.items()
    }
