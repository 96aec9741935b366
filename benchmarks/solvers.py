"""Our solvers of logistic regression against scikit-learn's, on one thread, over the default strengths.

Each side fits every strength, as the probe does. scikit-learn starts each fit from the last where it can, and
has the same centred and scaled rows. At its default tolerance it stops short of the optimum, so it also runs
at a tenth of that.
"""

import argparse
import os
import time
import warnings
from functools import partial
from typing import Any

os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

import reprlab
from benchmarks import corpora
from benchmarks.classes import made_up
from reprlab import cache
from reprlab.metrics.calibration import chosen_classes
from reprlab.metrics.labels import indicator
from reprlab.routing import linear

STRENGTHS = (1.0, 10.0, 100.0, 1000.0)
CASES = {
    "dense": (lambda: corpora.read("banking77"), "sentence_encoder"),
    "sparse": (lambda: corpora.read("banking77"), "tfidf"),
    "wide sparse": (lambda: corpora.read("banking77"), "ngrams"),
    "multi-label": (lambda: corpora.read("reuters"), "tfidf"),
    "dense multi-label": (lambda: corpora.read("reuters"), "lsa"),
    "5,000 classes": (lambda: made_up(5000, 12_000), "tfidf"),
}


def ours(rows: Any, labels: csr_array, held_out: Any) -> list[np.ndarray]:
    problem = linear.Problem(rows, labels)
    return [problem.solve(strength).logits(held_out) for strength in STRENGTHS]


def scikit_learns(rows: Any, labels: csr_array, held_out: Any, tolerance: float) -> list[np.ndarray]:
    centre = 0 if issparse(rows) else rows.mean(axis=0)
    rows, held_out = (matrix if issparse(matrix) else matrix - centre for matrix in (rows, held_out))
    regression = LogisticRegression(warm_start=True, tol=tolerance, max_iter=1000)
    spread = np.sqrt((rows * rows).sum() / rows.shape[0])
    rows, held_out, logits = rows / np.float32(spread), held_out / np.float32(spread), []
    for strength in STRENGTHS:
        if labels.sum(axis=1).max() > 1:
            binary = LogisticRegression(
                C=strength, tol=tolerance, solver="liblinear" if issparse(rows) else "lbfgs"
            )
            fitted = OneVsRestClassifier(binary).fit(rows, labels.toarray())
        else:
            fitted = regression.set_params(C=strength).fit(rows, labels.indices)
        logits.append(fitted.decision_function(held_out))
    return logits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    cache.use(cache.shared_folder() / "computed")
    warnings.simplefilter("ignore")
    print("| Data | Ours | scikit-learn | At a tenth of its tolerance |")
    for name in parser.parse_args().cases:
        corpus = CASES[name][0]()
        model = reprlab.fit(CASES[name][1], corpus)
        classes = sorted({label for labels in corpus.train.labels() for label in labels})
        rows, held_out = map(model.encode_split, (corpus.train, corpus.validation))
        labels, cells, seconds = indicator(corpus.train.labels(), classes), [], []
        gold = np.array([np.isin(classes, names) for names in corpus.validation.labels()])
        for solve in (ours, *(partial(scikit_learns, tolerance=tolerance) for tolerance in (1e-4, 1e-5))):
            began = time.process_time()
            found = solve(rows, labels, held_out)
            seconds.append(time.process_time() - began)
            several = bool(labels.sum(axis=1).max() > 1)
            best = max((chosen_classes(logits, several) == gold).all(axis=1).mean() for logits in found)
            cells.append(f"{seconds[-1]:.1f} s ({seconds[-1] / seconds[0]:.1f} times), {best:.3f}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
