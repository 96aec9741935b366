"""Retrieval: each held-out document queries the training set, and a hit shares its label."""

from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.labelled import label_columns
from reprlab.evaluation.task import Metric, task
from reprlab.metrics import retrieval
from reprlab.models.capabilities import Vectors


@task(
    needs=Vectors,
    order=2,
    ir_precision=Metric(
        "Retrieval",
        definition="Of the training documents nearest to a text (2% by default), the share with its label.",
        scores=("ir_precision",),
        column=3,
        priority=2,
        per_label_column=True,
    ),
)
def measure(assessment: Assessment) -> None:
    """Record precision at the protocol's fraction, and its curve over all fractions."""
    fractions = (*retrieval.FRACTIONS, assessment.protocol.retrieval_fraction)
    for labelled in label_columns(assessment, "retrieval"):
        index = assessment.vectors("train")[labelled.rows["train"]]
        for split in labelled.held_out:
            queries = assessment.vectors(split)[labelled.rows[split]]
            scores = retrieval.precision(
                queries, labelled.gold[split], index, labelled.gold["train"], fractions
            )
            *curve, headline = scores.mean(axis=0).tolist()
            assessment.metrics[split][f"ir_precision{labelled.suffix}"] = headline
            assessment.keep_scores(
                split, f"ir_precision{labelled.suffix}", labelled.rows[split], scores[:, -1]
            )
            if not labelled.suffix:
                points = zip(retrieval.FRACTIONS, curve, strict=True)
                assessment.curve += [{"split": split, "fraction": x, "precision": y} for x, y in points]
