"""Clustering: how well k-means on the vectors finds the classes."""

import numpy as np

from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.labelled import label_columns
from reprlab.evaluation.task import SHARE, Metric, task
from reprlab.metrics import clustering
from reprlab.models.capabilities import Vectors


@task(
    needs=Vectors,
    order=4,
    nmi=Metric(
        "NMI",
        definition="How well k-means clusters of the vectors match the classes, from 0 (not at all) to 1.",
        scores=("cluster", "class"),
        formula=clustering.nmi,
        column=6,
        per_label_column=True,
        limits=SHARE,
    ),
    purity=Metric(
        "Purity",
        headline=False,
        definition="The share of documents that belong to the commonest class of their k-means cluster.",
        scores=("cluster", "class"),
        formula=clustering.purity,
        per_label_column=True,
        limits=SHARE,
    ),
)
def measure(assessment: Assessment) -> None:
    """Fit a cluster for each training class on the training vectors, and score the rows with one label."""
    for labelled in label_columns(assessment, "clustering"):
        count = len(np.unique(labelled.gold["train"].indices))
        assign = clustering.fit_clusters(assessment.vectors("train"), count, assessment.protocol.seed)
        for split in labelled.held_out:
            single = np.flatnonzero(labelled.gold[split].sum(axis=1) == 1)
            if not len(single):
                assessment.skipped[f"{split} clustering on {labelled.column}"] = (
                    "every row has several labels"
                )
                continue
            rows, classes = labelled.rows[split][single], labelled.gold[split][single].indices
            clusters = assign(assessment.vectors(split)[rows])
            assessment.keep_scores(split, f"cluster{labelled.suffix}", rows, clusters)
            assessment.keep_scores(split, f"class{labelled.suffix}", rows, classes)
            for name, score in (("nmi", clustering.nmi), ("purity", clustering.purity)):
                assessment.metrics[split][name + labelled.suffix] = float(score(clusters, classes))
