"""The promise on live text, shares and deciding words, on the workspaces of `benchmarks.real`."""

import argparse
import os
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
import pandas as pd

import reprlab
from benchmarks.real import CASES, table
from pipeline.trained import TrainedRun
from pipeline.workspace.naming import find_model
from reprlab import cache
from reprlab.data.corpus import CHECKED, CORRECTED, GROUP, NO_CLASS, PICKED, Corpus, Split
from reprlab.nn.hub import SEARCH_ENCODER
from reprlab.routing import explaining
from reprlab.routing.fitting import fit_to_every_label
from reprlab.routing.predict import route_file

DRAWS, CHECKS = 100, 150


def opened(folder: Path, name: str) -> tuple[Any, Corpus, pd.DataFrame]:
    """Return a workspace's best router, its corpus and its test rows."""
    os.chdir(folder / name)
    place, setting = find_model("best", "routing")
    run = TrainedRun(reprlab.load(place), place, setting)
    return run.routing_model(), run.corpus(), CASES[name].tables()[1].reset_index(drop=True)


def with_marks(corpus: Corpus) -> Split:
    """Return all rows of a `corpus`, with an empty column of marks."""
    whole = reduce(Split.followed_by, filter(len, corpus.splits.values()))
    return replace(
        whole,
        table={name: whole.column(name) for name in whole.column_names} | {CORRECTED: [""] * len(whole)},
    )


def marked(rows: pd.DataFrame, like: Split, model: Any, mark: str) -> Split:
    columns = {name: [""] * len(rows) for name in like.column_names}
    columns |= {"text": list(rows["text"]), "label:label": [[label] for label in rows["label"]]}
    columns |= {
        GROUP: (10**6 + rows["text"].str.lower().factorize()[0]).tolist(),
        CORRECTED: [mark] * len(rows),
    }
    return replace(like, items=model.schema.prepare(columns["text"]), table=columns)


def with_checks(name: str, router: Any, corpus: Corpus, live: pd.DataFrame) -> None:
    """Fit the router again with random live rows as checks, as the next run would, and route the rest."""
    unchecked = route_file(router, live["text"], 0.9)
    print(
        f"{name}, no checks, 0.9: {(unchecked.table['label'] != '').sum()} routed.",
        *unchecked.columns[0].sentences(),
    )
    model, whole, outcomes = router.parent, with_marks(corpus), []
    known, vectors = model.encode_split(whole), model.encode_inputs(list(live["text"]))
    for draw in range(DRAWS):
        checked, rest = np.split(np.random.default_rng(draw).permutation(len(live)), [CHECKS])
        checks = marked(live.iloc[checked], whole, model, CHECKED)
        fitted = fit_to_every_label(model, router.router, [whole, checks], [known, vectors[checked]], [100])
        (found,) = fitted.decide(vectors[rest], np.ones(len(rest), bool), 0.8)
        right = [
            labels == [gold] for labels, gold in zip(found.labels, live["label"][rest], strict=True) if labels
        ]
        outcomes += [(np.mean(right), len(right) / len(rest))] if right else []
    precision, coverage = np.reshape(outcomes, (-1, 2)).T
    print(
        f"{name}, {CHECKS} checks, 0.8: {DRAWS - len(outcomes)} refuse, {(precision >= 0.8).sum()} hold, "
        f"{(precision < 0.8).sum()} fail; mean precision {precision.mean():.3f}, "
        f"coverage {coverage.mean():.3f}.",
        flush=True,
    )


def checks(folder: Path, names: list[str]) -> None:
    for name in names or ("sofmattress", "powerplay11"):
        with_checks(name, *opened(folder, name))


def out_of_scope(folder: Path, names: list[str]) -> None:
    """CLINC150 with a third of the traffic out of scope. Ten labels a class keep a hundred fits quick."""
    corpus = reprlab.read_corpus(table("intents/clinc150/train_10.csv"), label="label")
    router = reprlab.fit("probe", corpus, init_from=reprlab.fit("sentence_encoder", corpus), strengths=[100])
    strangers = table("intents/clinc150/out_of_scope_test.csv").assign(label=NO_CLASS)
    live = pd.concat(
        [table("intents/clinc150/test.csv").sample(2 * len(strangers), random_state=0), strangers]
    )
    with_checks("clinc150", router, corpus, live.reset_index(drop=True))


def ordinary_files(folder: Path, names: list[str]) -> None:
    """Count the files of held-out rows that are refused a promise for being unlike the corpus."""
    for name in names or ("banking77", "clinc150", "nhs", "nlupp"):
        router, _, test = opened(folder, name)
        (found,), rng = router.decisions(test["text"]), np.random.default_rng(0)
        sizes = np.geomspace(20, len(test), DRAWS).astype(int)
        files = (rng.permutation(found.scores[found.has_real_guess])[:size] for size in sizes)
        refused = sum(router.router.columns[0].corpus.stranger_share(scores) > 0.05 for scores in files)
        print(
            f"{name}: {refused} of {DRAWS} files are called unlike the corpus at a precision of 0.95.",
            flush=True,
        )


def shares(folder: Path, names: list[str]) -> None:
    """Files of 500 held-out rows: drawn evenly, and with one class four times as likely."""
    for name in names or ("nhs", "nlupp"):
        router, _, test = opened(folder, name)
        classes, whole = router.router.tasks[0].classes, route_file(router, test["text"]).columns[0]
        gold = np.array([np.isin(classes, list(map(str.strip, cell.split("|")))) for cell in test["label"]])
        (found,), rng = router.decisions(test["text"]), np.random.default_rng(0)
        for boost in (1, 4):
            holds, errors = [], []
            for _ in range(DRAWS):
                weights = np.where(gold[:, rng.integers(len(classes))], boost, 1.0)
                rows = rng.choice(len(test), 500, False, weights / weights.sum())
                means, scores = (
                    found.probabilities[rows].mean(axis=0),
                    found.scores[rows][found.has_real_guess[rows]],
                )
                estimate = replace(whole, rows=500, means=means, scores=scores).shares().sort_index()
                truth = gold[rows].mean(axis=0)
                holds.append((estimate["low"] <= truth + 1e-9) & (truth - 1e-9 <= estimate["high"]))
                errors.append(
                    [
                        np.abs(share - truth).mean()
                        for share in (estimate["share"], found.chosen[rows].mean(0))
                    ]
                )
            corrected, counted = np.mean(errors, axis=0)
            print(
                f"{name}, boost {boost}: {np.mean(holds):.1%} of the intervals hold. The mean error is "
                f"{corrected:.4f}, and {counted:.4f} when labels are counted."
            )


def words(folder: Path, names: list[str]) -> None:
    """Compare the fall in the guess's probability without the deciding words, and without as many others."""
    for name in names or ("banking77", "nhs"):
        router, _, test = opened(folder, name)
        texts, rng = list(test["text"].sample(100, random_state=0)), np.random.default_rng(0)
        trials = []
        for text, deciding in zip(texts, explaining.deciding_words(router, texts), strict=True):
            others = [word for word in explaining.words_of(text) if word not in deciding]
            if deciding and len(others) >= len(deciding):
                drawn = list(rng.permutation(others)[: len(deciding)])
                trials.append([text, explaining.without(text, deciding), explaining.without(text, drawn)])
        whole, *changed = (router.predict_proba(list(side)).to_numpy() for side in zip(*trials, strict=True))
        guess = np.arange(len(whole)), whole.argmax(axis=1)
        falls = [np.mean(whole[guess] - side[guess]) for side in changed]
        print(
            f"{name}: it falls by {falls[0]:.3f} and by {falls[1]:.3f}, on {len(trials)} texts.", flush=True
        )


def corrections(folder: Path, names: list[str]) -> None:
    """A desk routes a week of rows, and types only the labels that were wrong. The encoder is MiniLM."""
    bugs = table("bugzilla/mozilla.csv").rename(columns={"title": "text", "product": "label"})
    for name, rows, precision in (
        ("banking77", table("intents/banking77/train.csv"), 0.95),
        ("bugzilla", bugs, 0.65),
    ):
        rows = rows[["text", "label"]].sample(4000, random_state=0)
        corpus, week, new = reprlab.read_corpus(rows[:2000], label="label"), rows[2000:3000], rows[3000:]
        model = reprlab.fit("sentence_encoder", corpus)
        first = reprlab.fit("probe", corpus, init_from=model)
        whole = with_marks(corpus)
        wrong = week[first.predict_proba(week["text"]).idxmax(axis=1).to_numpy() != week["label"]]
        splits = [whole, marked(wrong, whole, model, PICKED)]
        second = fit_to_every_label(model, first.router, splits, list(map(model.encode_split, splits)), [100])
        for when, router in (("before", first.router), (f"after {len(wrong)} corrections", second)):
            (found,) = router.decide(
                model.encode_known(list(new["text"])), np.ones(len(new), bool), precision
            )
            right = [
                labels == [gold] for labels, gold in zip(found.labels, new["label"], strict=True) if labels
            ]
            print(f"{name}, {when}: coverage {len(right) / len(new):.3f}, precision {np.mean(right):.3f}.")


def names_alone(folder: Path, names: list[str]) -> None:
    """The router from class names and unlabelled rows, beside the cosine with the names."""
    for name in names or ("sofmattress", "powerplay11"):
        train, test = CASES[name].tables()
        test, classes = test[test["label"] != NO_CLASS], sorted(set(train["label"]))
        corpus = reprlab.read_corpus(train[["text"]], classes=classes)
        views = ["sentence_encoder", {"model": "sentence_encoder", "encoder": SEARCH_ENCODER}]
        encoders = reprlab.fit("fusion", corpus, views=views, weights=[1, 1])
        guesses = reprlab.fit("probe", corpus, init_from=encoders).predict_proba(test["text"]).idxmax(axis=1)
        cosines = (
            encoders.encode(test["text"]) @ encoders.encode([c.replace("_", " ").lower() for c in classes]).T
        )
        scores = [
            np.mean(np.array(side) == test["label"])
            for side in (guesses, np.array(classes)[cosines.argmax(1)])
        ]
        print(f"{name}: the router {scores[0]:.3f}, the cosine {scores[1]:.3f}.")


def main() -> None:
    parts = {
        part.__name__: part
        for part in (checks, out_of_scope, ordinary_files, shares, words, corrections, names_alone)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=list(parts))
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    arguments = parser.parse_args()
    cache.use(cache.shared_folder() / "computed")
    parts[arguments.part](arguments.folder.resolve(), arguments.names)


if __name__ == "__main__":
    main()
