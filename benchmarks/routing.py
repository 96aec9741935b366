"""Routing: SetFit as a rival, the promise, and classes of unequal size."""

import argparse
import os
import time
from typing import Any

os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
import pandas as pd

import reprlab
from benchmarks.corpora import dataset
from reprlab.metrics.calibration import precision_curve
from reprlab.nn.hub import DEFAULT_ENCODER, SEARCH_ENCODER
from reprlab.routing.predict import route

SETS = ("banking77", "clinc150")
ENCODERS = {
    "views": ["sentence_encoder", {"model": "sentence_encoder", "encoder": SEARCH_ENCODER}],
    "weights": [1, 1],
}


def rows(name: str, part: str) -> pd.DataFrame:
    return pd.read_csv(dataset(name) / f"{part}.csv", keep_default_na=False)


def accuracy(model: Any, test: pd.DataFrame, weights: Any = None) -> float:
    """Of the best guess, refused or not."""
    return float(
        np.average(model.predict_proba(test["text"]).idxmax(axis=1) == test["label"], weights=weights)
    )


def remembering(model: Any) -> Any:
    """The same model, whose encoders look up the texts that they have seen."""
    for part in model.family():
        if part.name == "sentence_encoder":
            part.encode_inputs = lambda texts, part=part: part.encode_known(list(texts))
    return model


def promise(draws: int) -> None:
    """Whether `--precision 0.95` holds on banking77's test file, for routers on MiniLM."""
    train, test = rows("banking77", "train"), rows("banking77", "test")
    encoder = remembering(
        reprlab.fit("sentence_encoder", reprlab.read_corpus(train), encoder=DEFAULT_ENCODER)
    )
    for size in (500, 2000):
        outcomes = []
        for seed in range(draws):
            corpus = reprlab.read_corpus(train.sample(size, random_state=seed), label="label")
            router = reprlab.fit("probe", corpus, init_from=encoder, strengths=[20])
            try:
                routed = route(router, test["text"], 0.95)
            except reprlab.InputError:
                continue
            answered, best = (
                routed["label"] != "",
                routed["label"].where(routed["label"] != "", routed["runner_up"]),
            )
            curve = precision_curve(routed["confidence"].to_numpy(), (best == test["label"]).to_numpy())
            perfect = curve[curve[:, 2] >= 0.95, 1].max(initial=0)
            outcomes.append(((best == test["label"])[answered].mean(), answered.mean(), perfect))
        precision, coverage, perfect = np.reshape(outcomes, (-1, 3)).T
        print(
            f"{size} labels: {draws - len(outcomes)} of {draws} refuse to promise.",
            f"It holds in {(precision >= 0.95).sum()}",
            f"of the other {len(outcomes)}, at a mean of {precision.mean():.3f}.",
            f"Coverage is {coverage.mean():.3f}, and {perfect.mean():.3f} with the perfect threshold.",
            flush=True,
        )


def unequal() -> None:
    """Five labels a class, with and without unlabelled rows whose classes differ thirtyfold in size."""
    for name in SETS:
        train, test, known, rng = (
            rows(name, "train"),
            rows(name, "test"),
            rows(name, "train_5"),
            np.random.default_rng(5),
        )
        sizes = train["label"].value_counts().sort_index()
        wanted = (
            pd.Series(
                30.0 ** -(np.argsort(np.argsort(-sizes.to_numpy(), kind="stable")) / (len(sizes) - 1)),
                sizes.index,
            )
            * sizes.max()
        )
        is_kept = (rng.random(len(train)) < train["label"].map(wanted / sizes)) & ~train["text"].isin(
            known["text"]
        )
        scores = []
        for table in (known, pd.concat([known, train[is_kept].assign(label="")])):
            corpus = reprlab.read_corpus(table, label="label", test_size=0, validation_size=0)
            router = reprlab.fit(
                "probe", corpus, init_from=remembering(reprlab.fit("fusion", corpus, **ENCODERS))
            )
            scores.append(accuracy(router, test, test["label"].map(wanted)))
        print(f"{name}: {scores[0]:.3f} without them, and {scores[1]:.3f} with them.")


def setfit(name: str, budget: int, iterations: int) -> None:
    """SetFit on MiniLM, with `iterations` pairs of each kind for each row."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    began, known, test = time.process_time(), rows(name, f"train_{budget}"), rows(name, "test")
    model = SetFitModel.from_pretrained(DEFAULT_ENCODER)
    settings = TrainingArguments(
        num_iterations=iterations, save_strategy="no", report_to="none", show_progress_bar=False
    )
    Trainer(model=model, args=settings, train_dataset=Dataset.from_pandas(known)).train()
    seconds = time.process_time() - began
    print(
        f"{name}, {budget} a class:",
        f"{np.mean(model.predict(list(test['text'])) == test['label']):.3f} in {seconds:.0f} s.",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["promise", "unequal", "setfit"])
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--set", choices=SETS, default=SETS[0])
    parser.add_argument("--labels", type=int, choices=[5, 10], default=5)
    parser.add_argument("--iterations", type=int, default=20)
    asked = parser.parse_args()
    {
        "promise": lambda: promise(asked.draws),
        "unequal": unequal,
        "setfit": lambda: setfit(asked.set, asked.labels, asked.iterations),
    }[asked.part]()
