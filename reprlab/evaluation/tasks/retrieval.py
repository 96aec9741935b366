"""Finding documents of the same kind: each held-out document queries training, and a hit shares its label."""

import numpy as np

from reprlab.evaluation.assessment import FOLDS, Assessment
from reprlab.evaluation.cross_validation import folds_of
from reprlab.evaluation.labelled import label_columns
from reprlab.evaluation.task import SHARE, Metric, task
from reprlab.metrics import retrieval
from reprlab.models.capabilities import Vectors


@task(
    needs=Vectors,
    order=2,
    ir_precision=Metric(
        "Same kind",
        definition="Of the training documents nearest to a text (2% by default), the share with its label.",
        scores=("ir_precision",),
        column=3,
        priority=2,
        per_label_column=True,
        limits=SHARE,
    ),
    precision_at_10=Metric(
        "Precision at 10",
        headline=False,
        definition="Of the ten training documents nearest to a text, the share with its label.",
        scores=("precision_at_10",),
        per_label_column=True,
        limits=SHARE,
    ),
)
def measure(assessment: Assessment) -> None:
    """Record precision at the protocol's fraction and at ten documents, and its curve over all fractions."""
    for labelled in label_columns(assessment, "retrieval"):
        index, gold = assessment.vectors("train")[labelled.rows["train"]], labelled.gold
        fractions = (
            *retrieval.FRACTIONS,
            assessment.protocol.retrieval_fraction,
            min(1, 10 / index.shape[0]),
        )
        for split in labelled.held_out:
            rows = labelled.rows[split]
            scores = retrieval.precision(
                assessment.vectors(split)[rows], gold[split], index, gold["train"], fractions
            )
            assessment.keep_mean(split, f"ir_precision{labelled.suffix}", scores[:, -2], rows)
            assessment.keep_mean(split, f"precision_at_10{labelled.suffix}", scores[:, -1], rows)
            curve = scores[:, :-2].mean(axis=0).tolist()
            if not labelled.suffix:
                points = zip(retrieval.FRACTIONS, curve, strict=True)
                assessment.curve += [{"split": split, "fraction": x, "precision": y} for x, y in points]
        if folds := folds_of(assessment, labelled):
            pairs = zip(folds.asked, folds.seen, strict=True)
            scores = np.vstack([retrieval.precision(*asked, *seen, fractions[-2:]) for asked, seen in pairs])
            assessment.keep_mean(FOLDS, f"ir_precision{labelled.suffix}", scores[:, 0], folds.rows)
            assessment.keep_mean(FOLDS, f"precision_at_10{labelled.suffix}", scores[:, 1], folds.rows)
