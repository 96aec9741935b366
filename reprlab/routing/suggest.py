"""Which unlabelled texts are most worth labelling next."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from reprlab.models.base import Model
from reprlab.models.capabilities import JoinsViews
from reprlab.models.derived.base import fit_standard_form, standard_form
from reprlab.progress import progress
from reprlab.routing.probe import RoutingModel

# The picks are spread over this many times as many of the least confident texts.
POOL = 5
WIDTH = 128
CAREFUL_CENTRES, ROUNDS, STEPS = 1000, 5, 4


def suggest(model: Model, texts: list[str], count: int, seed: int = 0) -> pd.DataFrame:
    """Pick texts that the model is unsure of, and that differ from each other (Zhdanov 2019).

    Args:
        model: A model that gives probabilities. With any other, the picks are typical texts of every kind.
        texts: The unlabelled texts. Blank and repeated ones are never picked.
        count: How many to pick.
        seed: For the clustering.

    Returns:
        A row per pick, best first, indexed by its place in `texts`: how many texts it `stands_for`, and any
        `guess` with its `confidence`.
    """
    firsts = {text: place for place, text in reversed(list(enumerate(texts))) if text.strip()}
    places = np.array(sorted(firsts.values()), int)
    items, table = model.view_inputs([texts[place] for place in places]), pd.DataFrame(index=places)
    if not len(places):
        return table
    vectors, uncertainty = model.document_vectors(items), np.ones(len(places))
    if isinstance(model, RoutingModel):
        task = model.router.tasks[0]
        probabilities = model.router.probabilities(vectors)[task.column]
        ranked = np.sort(np.pad(probabilities, ((0, 0), (1, 0))), axis=1)
        if task.several:
            uncertainty = 1 - 2 * np.abs(probabilities - 0.5).min(axis=1)
        else:
            uncertainty = 1 - ranked[:, -1] + ranked[:, -2]
        table["guess"] = np.array(task.classes, object)[probabilities.argmax(axis=1)]
        table["confidence"] = ranked[:, -1].astype(float).round(4)
    pool = np.argsort(-uncertainty, kind="stable")[
        : POOL * count if isinstance(model, RoutingModel) else None
    ]
    if count >= len(places):
        return table.iloc[pool].assign(stands_for=1)
    if isinstance(model, JoinsViews) and model.spans:
        vectors = model.spans[0].of(vectors)
    rows = standard_form(vectors[pool], fit_standard_form(vectors[pool], seed, WIDTH))
    clusters, closeness = _clusters(rows, uncertainty[pool] + 1e-6, count, seed)
    order = np.lexsort([-closeness, clusters])
    _, firsts_of_clusters, sizes = np.unique(clusters[order], return_index=True, return_counts=True)
    picks = order[firsts_of_clusters]
    return (
        table.iloc[pool[picks]]
        .assign(stands_for=sizes)
        .sort_values("stands_for", ascending=False, kind="stable")
    )


def _clusters(rows: np.ndarray, weights: np.ndarray, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's cluster under weighted k-means, and how close it lies to the centre."""
    from sklearn.cluster import KMeans

    # Careful seeding takes a pass over the rows for each centre.
    centres: Any = "k-means++" if count <= CAREFUL_CENTRES else "random"
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Number of distinct clusters")
        for _ in progress(range(ROUNDS), "choosing", delay=1):
            kmeans = KMeans(count, init=centres, n_init=1, max_iter=STEPS, random_state=seed)
            centres = kmeans.fit(rows, sample_weight=weights).cluster_centers_
    return kmeans.labels_, -np.square(rows - centres[kmeans.labels_]).sum(axis=1)
