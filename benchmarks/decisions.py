"""Suggestions, the audit and drift on a labelled corpus, each against what was planted.

Give it a workspace that `reprlab init` made and `dvc repro` finished.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import reprlab
from reprlab import cache
from reprlab.data.corpus import Corpus, Split
from reprlab.routing.audit import audit
from reprlab.routing.drift import DriftCheck
from reprlab.routing.suggest import suggest
from stages.workspace import Workspace


def part(split: Split, rows: np.ndarray, labels: list[list[str]] | None = None) -> Split:
    columns = {
        "id": split.ids,
        "text": split.texts,
        f"label:{split.label_columns[0]}": labels or split.labels(),
    }
    return replace(
        split, items=split.items[rows], table={k: [v[r] for r in rows] for k, v in columns.items()}
    )


def remembering(model: Any, corpus: Corpus) -> Any:
    """The same model, which looks up the corpus's texts in place of encoding them again and again."""
    known = {
        t: v for s in corpus.splits.values() for t, v in zip(s.texts, model.encode_split(s), strict=True)
    }
    width = len(next(iter(known.values())))
    model.encode_inputs = lambda texts: np.array([known[text] for text in texts]).reshape(-1, width)
    model.encode_split = lambda split: model.encode_inputs(split.texts)
    return model


def suggestions(model: Any, corpus: Corpus) -> None:
    """From 200 random labels, two rounds of 200 more."""
    texts, gold, scores = corpus.train.texts, corpus.test.labels(), dict[str, list[float]]()

    def probe(rows: np.ndarray) -> Any:
        few = replace(corpus, train=part(corpus.train, rows), validation=part(corpus.validation, rows[:0]))
        return reprlab.fit("probe", few, init_from=model)

    for seed in range(5):
        order = np.random.default_rng(seed).permutation(len(texts))
        chosen = order[:200]
        for _ in range(2):
            done = set(chosen.tolist())
            pool = ["" if row in done else text for row, text in enumerate(texts)]
            chosen = np.concatenate([chosen, suggest(probe(chosen), pool, 200, seed).index])
        for name, rows in (("random", order[:600]), ("suggested", chosen)):
            router = probe(rows)
            (found,) = router.predictions(router.view_split(corpus.test)).values()
            scores.setdefault(name, []).append(np.mean([a == b for a, b in zip(found, gold, strict=True)]))
    for name, values in scores.items():
        print(f"Accuracy with 600 labels, {name}: {np.mean(values):.3f} ±{np.std(values, ddof=1):.3f}")


def flipped_labels(model: Any, corpus: Corpus) -> None:
    """The validation rows come from the training file too, and the test rows are left out."""
    rng, splits, flipped = np.random.default_rng(0), {}, set()
    classes = sorted({row[0] for row in corpus.train.labels()})
    for name in ("train", "validation"):
        split = corpus.splits[name]
        labels, ids = split.labels(), split.ids
        for row in rng.choice(len(split), round(0.05 * len(split)), replace=False):
            labels[row] = [str(rng.choice([other for other in classes if [other] != labels[row]]))]
            flipped.add(ids[row])
        splits[name] = part(split, np.arange(len(split)), labels)
    noisy = replace(corpus, **splits, test=part(corpus.test, np.arange(0)))
    first = audit(model, noisy)["label errors"]["id"][:500]
    print(f"The audit's first 500: {first.isin(flipped).mean():.1%} are of the {len(flipped)} flipped rows.")


def drift(corpus: Corpus) -> None:
    """A fifth of the classes are left out of training. Batches come from 3,000 other training rows."""
    rng, train = np.random.default_rng(0), corpus.train
    labels, texts = np.array(train.labels())[:, 0], np.array(train.texts, object)
    unseen = rng.choice(np.unique(labels), len(np.unique(labels)) // 5, replace=False)
    seen, novel = rng.permutation(np.flatnonzero(~np.isin(labels, unseen))), texts[np.isin(labels, unseen)]
    held_out = np.flatnonzero(~np.isin(np.array(corpus.validation.labels())[:, 0], unseen))
    known = replace(corpus, train=part(train, seen[3000:]), validation=part(corpus.validation, held_out))
    check = DriftCheck(
        remembering(reprlab.fit("adapted", known, init_from=reprlab.fit("fusion", known)), corpus), known
    )
    for count in (0, 40):
        batches = (
            [*rng.choice(texts[seen[:3000]], 200 - count, False), *rng.choice(novel, count, False)]
            for _ in range(100)
        )
        print(f"{count} of 200 rows unseen: {sum(check(b).drifted for b in batches)} alarms in 100.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    workspace = parser.parse_args().workspace
    cache.use(Workspace(workspace).cache)
    corpus = Corpus.load(next((workspace / "artifacts/corpora").iterdir()))
    model = remembering(reprlab.load(workspace / "artifacts/models/adapted"), corpus)
    suggestions(model, corpus)
    flipped_labels(model, corpus)
    drift(corpus)


if __name__ == "__main__":
    main()
