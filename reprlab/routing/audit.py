"""What may be wrong with a corpus: its labels, its near-duplicates and its outliers."""

from itertools import chain

import numpy as np
import pandas as pd

from reprlab.data.copies import copy_groups
from reprlab.data.corpus import Corpus
from reprlab.data.folds import fold_numbers
from reprlab.data.splits import looks_like_ids
from reprlab.metrics import calibration, label_noise
from reprlab.metrics.inverted_file import InvertedFile
from reprlab.metrics.labels import indicator
from reprlab.metrics.products import stacked
from reprlab.models.base import Model
from reprlab.models.derived.base import fit_standard_form, standard_form, vectors_of
from reprlab.routing.linear import fit_classifier

STRENGTH = 10.0
# A row is listed if its label is likelier wrong than right.
THRESHOLD = 0.5
NEIGHBOURS = 5
OUTLIER_SHARE = 0.01
# Each row is a query here, so the search turns approximate sooner than for a person's few queries.
EXACT_ROWS = 30_000


def audit(model: Model, corpus: Corpus, seed: int = 0) -> dict[str, pd.DataFrame]:
    """List the rows that deserve a second look. Nothing is changed.

    Args:
        model: A model of text that was not trained on these labels.
        corpus: The corpus, of which all splits are read.
        seed: For the folds.

    Returns:
        The tables `label errors` (one for each label column), `near-duplicates` and `outliers`, worst first.
    """
    splits = {name: split for name, split in corpus.splits.items() if len(split)}
    vectors = stacked([vectors_of(model, split, corpus.schema) for split in splits.values()])
    vectors = standard_form(vectors, fit_standard_form(vectors, seed))
    names = corpus.train.label_columns or ("",)
    by_column = {name: [row for split in splits.values() for row in split.labels(name)] for name in names}
    columns = ({"split": name, "id": split.ids, "text": split.written} for name, split in splits.items())
    rows = pd.concat(map(pd.DataFrame, columns), ignore_index=True)
    rows["label"] = list(map(" | ".join, by_column[names[0]]))
    texts = [text for split in splits.values() for text in split.texts]
    _, cosines = InvertedFile.build(vectors, EXACT_ROWS * vectors.shape[1]).search(vectors, NEIGHBOURS + 1)
    typical = cosines[:, 1:].clip(-1).mean(axis=1) if len(rows) > 1 else np.ones(1)
    outliers = rows.assign(nearness=typical.astype(float).round(4)).nsmallest(
        1 + int(OUTLIER_SHARE * len(rows)), "nearness"
    )
    errors = {
        "label errors" + f" in {name}" * (name != names[0]): _label_errors(rows, texts, vectors, labels, seed)
        for name, labels in by_column.items()
        if len(set(chain(*labels))) > 1 and not looks_like_ids(labels)
    }
    return errors | {"near-duplicates": _duplicates(rows, copy_groups(texts)), "outliers": outliers}


def _label_errors(
    rows: pd.DataFrame, texts: list[str], vectors: np.ndarray, labels: list[list[str]], seed: int
) -> pd.DataFrame:
    """Return the rows whose label is probably wrong, likeliest first.

    The sum of `chance_wrong` is how many really are.
    """
    labelled, classes = np.flatnonzero(list(map(bool, labels))), np.array(sorted(set(chain(*labels))), object)
    rows = rows.assign(label=list(map(" | ".join, labels))).iloc[labelled]
    labels = [labels[row] for row in labelled]
    gold, groups = indicator(labels, list(classes)), copy_groups([texts[row] for row in labelled])
    # Copies share a fold, or they would vouch for each other.
    folds, logits = fold_numbers(groups, labels, seed), np.zeros(gold.shape, np.float32)
    counts_once = ~pd.DataFrame({"group": groups, "label": rows["label"].to_numpy()}).duplicated().to_numpy()
    for fold in np.unique(folds) if folds.any() else []:
        seen = np.flatnonzero((folds != fold) & counts_once)
        classifier = fit_classifier((vectors[labelled[seen]], gold[seen]), [STRENGTH])[0]
        logits[folds == fold] = classifier.logits(vectors[labelled[folds == fold]])
    given, several = gold.astype(bool).toarray(), bool(gold.sum(axis=1).max() > 1)
    probabilities, wrong = label_noise.error_probabilities(logits, given, several, counts_once)
    chosen, confidence = calibration.decide(probabilities, several)
    agreement = np.where(given, probabilities, 1 - probabilities if several else 1)
    table = rows.assign(
        label_probability=agreement.min(axis=1).astype(float),
        suggested=[" | ".join(classes[row]) for row in chosen],
        confidence=confidence.astype(float).round(4),
        chance_wrong=wrong,
    )
    listed = table[(wrong > THRESHOLD) & (chosen != given).any(axis=1)]
    return listed.sort_values("chance_wrong", ascending=False, kind="stable").round(6)


def _duplicates(rows: pd.DataFrame, groups: np.ndarray) -> pd.DataFrame:
    """Return each row that is a copy of an earlier one, beside the first of its group of copies."""
    _, firsts, members = np.unique(groups, return_index=True, return_inverse=True)
    later = np.flatnonzero(firsts[members] != np.arange(len(groups)))
    left, right = (rows.iloc[side].reset_index(drop=True) for side in (firsts[members][later], later))
    table = left.join(right.add_prefix("other_")).assign(
        across_splits=left["split"] != right["split"], labels_differ=left["label"] != right["label"]
    )
    return table.sort_values(["labels_differ", "across_splits"], ascending=False, kind="stable")
