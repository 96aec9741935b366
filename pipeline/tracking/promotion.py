"""Keep the MLflow registry's alias `champion` on the best model of each corpus.

The run with the best validation score challenges the current champion, and takes the alias if it wins.
"""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from pipeline.records import Record
from pipeline.report.seeds import Seeds
from reprlab.data.corpus import Corpus
from reprlab.errors import InputError
from reprlab.evaluation import assess
from reprlab.evaluation.catalogue import TASKS, find_metric, written
from reprlab.evaluation.cross_validation import choosing_score
from reprlab.evaluation.ranking import merit
from reprlab.evaluation.settings import EvaluationSettings
from reprlab.files import hash_path, read_json
from reprlab.loading import load
from stages.workspace import HERE

ALIAS = "champion"


def promote(
    client: Any,
    records: list[Record],
    run_ids: dict[str, str],
    metric: str,
    margin: float,
    runs: list[str] | None,
) -> list[str]:
    """Hold the contest for each corpus, and return a sentence on each outcome.

    Args:
        client: An MLflow client.
        records: The finished runs.
        run_ids: Their ids in MLflow, by their names.
        metric: The validation metric to compare.
        margin: By how much a challenger must beat the champion.
        runs: The runs that may compete. By default, those that were trained without labels.
    """
    sentences = []
    for corpus in dict.fromkeys(record.plan["corpus"] for record in records):
        candidates = [
            record
            for record in records
            if record.plan["corpus"] == corpus
            and (record.job.run in runs if runs else not record.summary["uses_labels"])
            and record.summary["encodes_new_input"]
            and metric in record.metrics["validation"]
        ]
        try:
            outcome = _contest(client, corpus, candidates, run_ids, metric, margin)
        except InputError as error:
            outcome = f"nothing is promoted. {error}"
        sentences.append(f"{corpus}: {outcome}")
    return sentences


def _contest(
    client: Any, corpus: str, candidates: list[Record], run_ids: dict[str, str], metric: str, margin: float
) -> str:
    if not candidates:
        raise InputError(f"No candidate has a validation {metric}.")
    sign, kind = find_metric(metric).sign, find_metric(metric).compares_within
    if kind and len({record.summary.get(kind) for record in candidates}) > 1:
        raise InputError(f"The runs' {metric} is of several kinds. Name runs of one kind in promotion.runs.")
    best = max(candidates, key=lambda record: merit(metric, Seeds([record]).standings()[metric]))
    score, run_id = choosing_score(best.metrics["validation"], metric), run_ids[best.job.name]
    registered = client.search_registered_models(f"name = '{corpus}'")
    if registered and ALIAS in registered[0].aliases:
        holder = client.get_model_version_by_alias(corpus, ALIAS)
        if holder.run_id == run_id:
            return f"{best.job.name} is the {ALIAS}, as version {holder.version}."
        held = _score_today(client, holder, best, metric)
        if sign * (score - held) <= margin:
            figures = f"{written(metric, held)} against {written(metric, score)} for {best.job.name}"
            return f"version {holder.version} stays the {ALIAS}, with a validation {metric} of {figures}."
    if not registered:
        client.create_registered_model(corpus)
    # A publish that was cut off may have left the version without the alias.
    versions = client.search_model_versions(f"name = '{corpus}' and run_id = '{run_id}'")
    source = f"{client.get_run(run_id).info.artifact_uri}/model"
    version = (versions[0] if versions else client.create_model_version(corpus, source, run_id)).version
    client.set_registered_model_alias(corpus, ALIAS, version)
    return f"{best.job.name} is the new {ALIAS}, as version {version}."


def _score_today(client: Any, holder: Any, best: Record, metric: str) -> float:
    """Score the champion, `holder`, on the validation split of its challenger, `best`.

    The champion's logged score does not compare, since the corpus or the protocol may have changed since.
    """
    with tempfile.TemporaryDirectory() as scratch:
        found = list(
            Path(client.download_artifacts(holder.run_id, "model", scratch)).glob("data/*/model.json")
        )
        if not found:
            raise InputError(f"The {ALIAS} was not made by reprlab, so it cannot be scored.")
        code = [
            hash_path(f) if f.exists() else None
            for f in (found[0].with_name("code"), best.job.model / "code")
        ]
        # Its code is run only if this workspace has just run the very same.
        model = load(found[0].parent, trust_code=code[0] is not None and code[0] == code[1])
        corpus, measure = Corpus.load(HERE.corpora / best.plan["corpus"]), find_metric(metric).measure
        if model.schema.kind == "text" == corpus.schema.kind and model.schema != corpus.schema:
            if measure == "likelihood" and set(model.vocabulary) != set(corpus.vocabulary):
                raise InputError(f"The {ALIAS} has another vocabulary, so its {metric} does not compare.")
            splits = {k: replace(s, items=model.schema.prepare(s.texts)) for k, s in corpus.splits.items()}
            corpus = Corpus(model.schema, splits["train"], splits["validation"], splits["test"])
        settings = read_json(HERE.plan("evaluate"))["protocol"] | {
            "skip": [name for name in TASKS if name not in (measure, *TASKS[measure].after)]
        }
        today = assess(model, corpus, EvaluationSettings(**settings), ("validation",))
    kind = today.details.get("likelihood_kind")
    if metric not in today.metrics["validation"] or (kind and kind != best.summary["likelihood_kind"]):
        raise InputError(f"The {ALIAS} has no {metric} of the same kind.")
    return choosing_score(today.metrics["validation"], metric)
