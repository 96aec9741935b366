"""Score one run, and write its metrics, plots and per-example scores."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save

from reprlab.data.corpus import Corpus
from reprlab.evaluation import assess, pictures
from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.settings import EvaluationSettings
from reprlab.files import hash_json, read_json, replacing, write_json
from reprlab.loading import load
from reprlab.models.capabilities import ChoosesOptions, EncodesNewText, Searches, SearchVectors, Vectors
from reprlab.routing.probe import RoutingModel
from reprlab.routing.storage import save_router
from reprlab.search.ranking import Ranker
from reprlab.terminal import plain
from stages import costs
from stages.planning.planned import read_plan
from stages.workspace import HERE, Job

FORMAT_VERSION = 2


def run(name: str) -> None:
    """Score the model of the job `name`, and write its results."""
    job, plan = Job(name), read_plan("evaluate")
    origin = read_json(job.lineage)
    if not origin:  # it was left out, but DVC still expects its outputs
        with replacing(job.results) as folder:
            for file in ("metrics", "retrieval", "learning", "details/skipped"):
                write_json(folder / f"{file}.json", {} if file in ("metrics", "details/skipped") else [])
        return
    model = load(job.model, trust_code=True)
    assessment = assess(
        model, Corpus.load(HERE.corpora / origin["plan"]["corpus"]), EvaluationSettings(**plan["protocol"])
    )
    if not model.traits.only_routes:
        pictures.collect(assessment)
    summary: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "model_fingerprint": origin["fingerprint"],
        "plan": hash_json(plan),
        "uses_labels": model.saw_labels,
        "encodes_new_input": model.encodes == "anything" or isinstance(model, Searches),
        "searches": isinstance(model, Searches) and model.schema.kind == "text",
        "chosen": model.chosen_options() if isinstance(model, ChoosesOptions) else {},
        "skipped": assessment.skipped,
        "retrieval_curve": assessment.curve,
        **{key: model.metadata[key] for key in ("selection", "fine_tuning") if key in model.metadata},
        **assessment.details,
    }
    if isinstance(model, Vectors):
        summary["vector_width"] = assessment.vectors(next(iter(assessment.held_out), "train")).shape[1]
    if isinstance(model, RoutingModel):
        summary["predicts"] = True
    if model.traits.only_routes:
        summary |= {"usually_wins": "f1_macro", "searches": False}
    if model.traits.topics_from == "clusters" and any(
        isinstance(part, SearchVectors) for part in model.family()
    ):
        summary["usually_wins"] = "topic_nmi"  # it clusters what a sentence encoder gives
    if model.traits.baseline:
        summary["baseline"] = model.traits.baseline
    is_timed = name == job.run and "pictures" not in assessment.protocol.skip
    if is_timed and isinstance(model, Searches) and model.schema.kind == "text":
        encode: Any = model.encode_known if isinstance(model, EncodesNewText) else partial(Ranker, model)
        costs.measure_speed(origin["fingerprint"], encode, assessment.splits["train"].texts)
    with replacing(job.results) as folder:
        write_json(folder / "metrics.json", assessment.metrics)
        write_json(
            folder / "retrieval.json", [point for point in assessment.curve if point["split"] == "test"]
        )
        write_json(folder / "learning.json", _learning_curve(model.history))
        write_json(folder / "details/summary.json", summary)
        _write_examples(assessment, folder / "details")
        if "router" in assessment.shared and not isinstance(model, RoutingModel):
            save_router(assessment.shared["router"], folder / job.classifier.relative_to(job.results))
        arrays = {name: np.ascontiguousarray(array) for name, array in assessment.pictures.items()}
        (folder / "details/pictures.safetensors").write_bytes(save(arrays))
    for what, reason in assessment.skipped.items():
        print(f"Left out {what} of {name}: {reason}.")
    for sentence in assessment.details.get("warnings", []):
        print(plain(f"Warning on {name}: {sentence}"))


def _learning_curve(history: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the validation loss at each step, or the training loss of a model that has none."""
    key = "validation_loss" if any("validation_loss" in row for row in history) else "train_loss"
    return [
        {"step": step, "phase": row["phase"], "loss": row[key]}
        for step, row in enumerate(history, 1)
        if key in row
    ]


def _write_examples(assessment: Assessment, folder: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    for name, columns in assessment.per_example.items():
        pq.write_table(pa.table(columns), folder / f"{name}.parquet")
