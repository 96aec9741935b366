"""What may be wrong with a corpus: its labels, its near-duplicates and its outliers."""

from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from reprlab.data.copies import copy_groups
from reprlab.data.corpus import Corpus
from reprlab.data.folds import fold_numbers
from reprlab.data.readers.corrections import ACCEPT, LABEL_COLUMN, WAS
from reprlab.data.splits import looks_like_ids
from reprlab.data.words import normalise
from reprlab.metrics import calibration, label_noise
from reprlab.metrics.inverted_file import InvertedFile
from reprlab.metrics.labels import indicator
from reprlab.metrics.products import stacked
from reprlab.models.base import Model
from reprlab.models.derived.base import fit_standard_form, standard_form, vectors_of
from reprlab.routing.classifier import fit_classifier

STRENGTH = 10.0
# A row is listed if its label is likelier wrong than right.
LISTED_CHANCE = 0.5
NEIGHBOURS = 5
DUPLICATE_OVERLAP = 0.8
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
    places, cosines = InvertedFile.build(vectors, EXACT_ROWS * vectors.shape[1]).search(
        vectors, NEIGHBOURS + 1
    )
    typical = cosines[:, 1:].clip(-1).mean(axis=1) if len(rows) > 1 else np.ones(1)
    outliers = rows.assign(nearness=typical.astype(float).round(4)).nsmallest(
        1 + int(OUTLIER_SHARE * len(rows)), "nearness"
    )
    errors = {
        "label errors" + f" in {name}" * (name != names[0]): _label_errors(rows, texts, vectors, labels, seed)
        for name, labels in by_column.items()
        if len(set(chain(*labels))) > 1 and not looks_like_ids(labels)
    }
    return errors | {"near-duplicates": _duplicates(rows, texts, places), "outliers": outliers}


def for_review(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Return an audit's `tables` with the columns by which `corrections` knows what a person has changed."""
    reviewed = {}
    for name, table in tables.items():
        more: dict[str, Any] = {ACCEPT: ""} if "suggested" in table else {}
        more |= {side + WAS: table[f"{side}label"] for side in ("", "other_") if f"{side}label" in table}
        column = name.partition("label errors in ")[2]
        reviewed[name] = table.assign(**more, **({LABEL_COLUMN: column} if column else {}))
    return reviewed


def _label_errors(
    rows: pd.DataFrame, texts: list[str], vectors: np.ndarray, labels: list[list[str]], seed: int
) -> pd.DataFrame:
    """Rows whose label is probably wrong, surest first. The sum of `chance_wrong` is how many really are."""
    labelled, classes = np.flatnonzero(list(map(bool, labels))), np.array(sorted(set(chain(*labels))), object)
    labels, rows = (
        [labels[row] for row in labelled],
        rows.assign(label=list(map(" | ".join, labels))).iloc[labelled],
    )
    gold, groups = indicator(labels, list(classes)), copy_groups([texts[row] for row in labelled])
    # Copies share a fold, or they would vouch for each other.
    folds, logits = fold_numbers(groups, labels, seed), np.zeros(gold.shape, np.float32)
    counts_once = ~pd.DataFrame({"group": groups, "label": rows["label"].to_numpy()}).duplicated().to_numpy()
    for fold in np.unique(folds) if folds.any() else []:
        seen = np.flatnonzero((folds != fold) & counts_once)
        classifier = fit_classifier((vectors[labelled[seen]], gold[seen]), [STRENGTH])[0]
        logits[folds == fold] = classifier.logits(vectors[labelled[folds == fold]])
    given, several = gold.astype(bool).toarray(), bool(gold.sum(axis=1).max() > 1)
    chances, wrong = label_noise.chances_wrong(logits, given, several, counts_once)
    chosen, confidence = calibration.decide(chances, several)
    table = rows.assign(
        label_probability=np.where(given, chances, 1 - chances if several else 1).min(axis=1).astype(float),
        suggested=[" | ".join(classes[row]) for row in chosen],
        confidence=confidence.astype(float).round(4),
        chance_wrong=wrong,
    )
    listed = table[(wrong > LISTED_CHANCE) & (chosen != given).any(axis=1)]
    return listed.sort_values("chance_wrong", ascending=False, kind="stable").round(6)


def _duplicates(rows: pd.DataFrame, texts: list[str], neighbours: np.ndarray) -> pd.DataFrame:
    """Vectors only name the candidates, since they also put mere paraphrases close together."""
    texts = [" ".join(normalise(text).split()) for text in texts]
    firsts = {text: place for place, text in reversed(list(enumerate(texts)))}
    pairs = {(firsts[text], place): 1.0 for place, text in enumerate(texts) if firsts[text] != place}
    candidates = {
        tuple(sorted((firsts[texts[a]], firsts[texts[b]]))) for a, row in enumerate(neighbours) for b in row
    }
    for first, second in sorted(candidates):
        lengths = sorted((len(texts[first]), len(texts[second])))
        if first != second and lengths[0] >= 0.5 * lengths[1]:
            ours, theirs = (
                {t[i : i + 3] for i in range(max(1, len(t) - 2))} for t in (texts[first], texts[second])
            )
            if (overlap := len(ours & theirs) / len(ours | theirs)) >= DUPLICATE_OVERLAP:
                pairs[first, second] = round(overlap, 3)
    left, right = (rows.iloc[[pair[side] for pair in pairs]].reset_index(drop=True) for side in (0, 1))
    table = left.join(right.add_prefix("other_")).assign(
        overlap=list(pairs.values()),
        across_splits=left["split"] != right["split"],
        labels_differ=left["label"] != right["label"],
    )
    return table.sort_values(["labels_differ", "across_splits", "overlap"], ascending=False, kind="stable")
