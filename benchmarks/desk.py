"""Whether the figures hold on a corpus as a support desk keeps it: with copies, threads and long texts."""

import argparse
import logging
import resource
import time
from collections.abc import Callable

import numpy as np
import pandas as pd

import reprlab
from benchmarks.corpora import labelled_rows
from reprlab.routing.audit import audit
from reprlab.routing.drift import DriftCheck

REPLIES = ("Any news on this?", "I am still waiting.", "Please see below.", "Thanks, but that did not help.")
Forms = Callable[[str, np.random.Generator], list[str]]


def forwarded(text: str, rng: np.random.Generator) -> list[str]:
    return [text, f"Fwd: {text}", text.upper()]


def threaded(text: str, rng: np.random.Generator) -> list[str]:
    thread = [text]
    for _ in range(rng.integers(1, 4)):
        quoted = thread[-1].replace("\n", "\n> ")
        thread.append(f"{rng.choice(REPLIES)}\n\nOn day {rng.integers(365)} a customer wrote:\n> {quoted}")
    return thread


def repeated(rows: pd.DataFrame, forms: Forms, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    return rows.assign(text=[forms(text, rng) for text in rows["text"]]).explode("text")


def accuracy(router: reprlab.Model, rows: pd.DataFrame) -> float:
    (found,) = router.predict(rows["text"]).values()
    return float(np.mean([labels == [label] for labels, label in zip(found, rows["label"], strict=True)]))


def copies() -> None:
    """2,000 texts in several forms each. New text is the test file, as it is and in the same forms."""
    train, test = labelled_rows("banking77")
    for forms in (forwarded, threaded):
        for seed in range(3):
            rows = train.sample(frac=1, random_state=seed)
            corpus = reprlab.read_corpus(repeated(rows[:2000], forms, seed), label="label")
            for name in ("tfidf", "sentence_encoder") if not seed else ("tfidf",):
                model = reprlab.fit(name, corpus)
                told = reprlab.compare([model], corpus, skip=["clustering", "few_labels"]).iloc[0]
                router = reprlab.fit("probe", corpus, init_from=model)
                print(
                    f"{forms.__name__}, draw {seed}, {name}: reported {told['accuracy']:.3f} "
                    f"({told['accuracy_low']:.3f} to {told['accuracy_high']:.3f}); the test file gets "
                    f"{accuracy(router, test):.3f}"
                )
                check, rest = DriftCheck(model, corpus), rows[2000:4000]
                batches = (repeated(rest.sample(70, random_state=n), forms, seed) for n in range(100))
                print(f"  {sum(check(list(batch['text'])).drifted for batch in batches)} alarms in 100")


def clean_audit() -> None:
    """1,000 rows as they are, and with a twentieth of their labels flipped."""
    for name in ("banking77", "tmntitle", "trec6"):
        rows, rng = labelled_rows(name)[0].sample(1000, random_state=0), np.random.default_rng(0)
        others = [rng.choice(sorted(set(rows["label"]) - {label})) for label in rows["label"][:50]]
        for model in ("tfidf", "sentence_encoder"):
            clean, noisy = (
                reprlab.read_corpus(rows.assign(label=labels), label="label")
                for labels in (rows["label"], [*others, *rows["label"][50:]])
            )
            listed, found = (audit(reprlab.fit(model, one), one)["label errors"] for one in (clean, noisy))
            print(
                f"{name}, {model}: {len(listed)} of 1,000 listed. With 50 flips, {len(found)} are listed, "
                f"{found['chance_wrong'].sum():.0f} expected, "
                f"and {(found['id'].astype(int) <= 50).sum()} flipped."
            )


def long_texts() -> None:
    """Each query of ten classes comes after 300 words that say nothing of it."""
    train, filler = labelled_rows("banking77")[0], labelled_rows("tmntitle")[0]["text"]
    rows = train[train["label"].isin(sorted(set(train["label"]))[::8])].sample(600, random_state=0)
    starts = (" ".join(". ".join(filler.sample(80, random_state=n)).split()[:300]) for n in range(600))
    corpus = reprlab.read_corpus(
        rows.assign(text=list(map("{}. {}".format, starts, rows["text"]))), label="label"
    )
    for long_texts in ("cut", "chunk"):
        began, model = time.process_time(), reprlab.fit("sentence_encoder", corpus, long_texts=long_texts)
        found = reprlab.evaluate(model, corpus)["test"]["accuracy"]
        print(f"long_texts: {long_texts} gets {found:.3f} in {time.process_time() - began:.0f} s")


def grouping() -> None:
    """Rows of three random news titles. A quarter of them quote another."""
    from reprlab.data.copies import copy_groups

    titles, rng = labelled_rows("tmntitle")[0]["text"].tolist(), np.random.default_rng(0)
    for count in (100_000, 1_000_000):
        texts = [
            ". ".join(titles[n] for n in row) for row in rng.integers(len(titles), size=(count * 3 // 4, 3))
        ]
        texts += [f"Any news on this?\n> {text}" for text in texts[: count // 4]]
        began, groups = time.process_time(), copy_groups(texts)
        seconds, peak = time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"{count:,} rows: {groups.max() + 1:,} groups in {seconds:.1f} s; the peak is {peak:.2f} GB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (copies, clean_audit, long_texts, grouping)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=list(parts))
    logging.disable(logging.WARNING)
    parts[parser.parse_args().part]()
