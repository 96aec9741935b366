"""Themes against people's codes: the advice, the match with a survey's themes, names, and months that follow.

Every run is the one that `reprlab init` writes for the corpus, and none sees a label.
"""

import argparse
import copy
import os
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
import pandas as pd
from ruamel.yaml import YAML
from sklearn.metrics import normalized_mutual_info_score

import reprlab
from benchmarks import corpora
from benchmarks.real import table
from pipeline.workspace.starter import first_params
from reprlab import cache
from reprlab.data.corpus import Corpus
from reprlab.data.non_answers import set_aside
from reprlab.evaluation.catalogue import TASKS
from reprlab.metrics.retrieval import unit_rows
from reprlab.models import registry
from reprlab.nn.hub import DEFAULT_ENCODER
from reprlab.topics.frame import Framing

JUDGE = "intfloat/e5-small-v2"


def answers() -> pd.DataFrame:
    """The survey's answers in a fixed random order. Each trust writes its dates in its own order."""
    rows = table("nhs/answers.csv").query("text != '' and themes != ''").sample(frac=1, random_state=0)
    return rows.rename(columns={"themes": "label"}).reset_index(drop=True)


def labelled(name: str) -> pd.DataFrame:
    rows = answers() if name == "nhs" else pd.concat(corpora.labelled_rows(name))
    return rows[["text", "label"]].sample(frac=1, random_state=0).reset_index(drop=True)


def field(corpus: Corpus) -> tuple[dict[str, Any], Callable[[str], Any]]:
    """Return the runs of `reprlab init` by their names, and a function that trains one."""
    params, trained = YAML(typ="safe").load(first_params("c", {}, corpus, DEFAULT_ENCODER)), {}
    runs = params["runs"] | params["derived_runs"]

    def train(name: str) -> Any:
        if name not in trained:
            options = {
                key: value for key, value in runs[name].items() if key not in ("model", "corpus", "repeat")
            }
            parents = {
                key: None if (run := options.pop(key, "none")) == "none" else train(run)
                for key in ("prior", "init_from")
            }
            trained[name] = reprlab.fit(runs[name]["model"], corpus, **parents, **options)
        return trained[name]

    return runs, train


def advice(names: list[str]) -> None:
    """For each run with topics: its scores on validation, and its NMI with people's codes on test."""
    skipped = [name for name in TASKS if name != "topics"]
    for name in names:
        name, _, size = name.partition(":")
        rows = labelled(name)[: int(size) if size else None]
        corpus, began = reprlab.read_corpus(rows[["text"]]), time.process_time()
        (runs, train), test = field(corpus), corpus.test
        codes = np.array([rows["label"][int(number) - 1] for number in test.ids])
        has_one = np.array(["|" not in code for code in codes])
        for run in (
            run for run, entry in runs.items() if registry.find(entry["model"]).model.traits.topics_from
        ):
            if not (model := train(run)).readout:
                continue
            readout = model.readout.at(min(20, model.readout.most_topics))
            scores = reprlab.evaluate(model, replace(corpus, test=test.take(np.arange(0))), skip=skipped)[
                "validation"
            ]
            topics = readout.tag(model, test.written, by_sentence=False).main
            nmi = normalized_mutual_info_score(codes[has_one], topics[has_one])
            shown = (scores[f"topic_{metric}"] for metric in ("quality", "completion"))
            print(
                name,
                len(rows),
                run,
                len(readout.topics),
                *(f"{score:.3f}" for score in (*shown, nmi)),
                flush=True,
            )
        print(f"{time.process_time() - began:.0f} s", flush=True)


def best_match(codes: pd.Series, touched: np.ndarray) -> float:
    """Return the mean F1 of each code with 40 rows or more, and the topic that matches it best."""
    lists = [cell.split("|") for cell in codes]
    common = [
        code for code, count in Counter(code for found in lists for code in found).items() if count >= 40
    ]
    gold = np.array([np.isin(common, found) for found in lists], float)
    return float(
        (2 * (gold.T @ touched) / (gold.sum(axis=0)[:, None] + touched.sum(axis=0))).max(axis=1).mean()
    )


def match(names: list[str]) -> None:
    """The first 4,000 answers, or with `other`, the rest, on which the method was chosen."""
    rows = answers()[4000:] if names else answers()[:4000]
    train = field(reprlab.read_corpus(rows[["text"]]))[1]
    for count in (20, 39):
        tags = (model := train("topics")).readout.at(count).tag(model, list(rows["text"]))
        alone = tags.main[:, None] == np.arange(count)
        scores = (
            best_match(rows["label"], np.column_stack([side, tags.aside != ""]))
            for side in (tags.touched, alone)
        )
        several = np.mean(tags.touched.sum(axis=1) > 1)
        print(
            "{} themes and the rows set aside: F1 {:.3f}, or {:.3f} by the main theme alone.".format(
                count, *scores
            ),
            f"{several:.0%} have several.",
        )
    print(model.topic_table().drop(columns="documents").to_string())


def sorted_by(judge: Any, labels: list[str], texts: list[str], topics: np.ndarray) -> float:
    """Return the share of `texts` whose nearest of the `labels`, by a `judge`, is their topic's."""
    rows, marks = judge.encode_known(texts), judge.encode_known(labels)
    return float(
        np.mean(
            (unit_rows(rows - rows.mean(0)) @ unit_rows(marks - marks.mean(0)).T).argmax(axis=1) == topics
        )
    )


def naming(names: list[str]) -> None:
    """Print every name, and how well a third encoder sorts the rows by the names and by the leading words."""
    for name in names or ("nhs", "banking77"):
        corpus = reprlab.read_corpus(labelled(name)[["text"]][:4000])
        model, judge = field(corpus)[1]("topics"), reprlab.fit("sentence_encoder", corpus, encoder=JUDGE)
        main = model.readout.tag(model, texts := corpus.test.written, by_sentence=False).main
        kept = [text for text, topic in zip(texts, main, strict=True) if topic >= 0]
        sides = model.readout.names, [topic.leading_words for topic in model.readout.topics]
        print(
            name,
            "by names {:.3f}, by keywords {:.3f}".format(
                *(sorted_by(judge, side, kept, main[main >= 0]) for side in sides)
            ),
        )
        print(model.topic_table(5).drop(columns="documents").to_string(), flush=True)


def framing(rows: pd.DataFrame) -> Framing:
    corpus = reprlab.read_corpus(rows[["text"]])
    return Framing(field(corpus)[1]("topics"), corpus)


def months(names: list[str]) -> None:
    """Six calendar months, and then the seventh. Ordinary months are 450 rows drawn from the same source."""
    rows = answers()
    month = pd.to_datetime(rows["date"], format="mixed", dayfirst=True).dt.strftime("%Y-%m")
    six, seventh, is_food = (
        month.between("2021-09", "2022-02"),
        month == "2022-03",
        rows["label"].str.contains("Food"),
    )
    for case, old, new in (
        ("a month", six, seventh),
        ("food withheld", six & ~is_food, seventh | (six & is_food)),
    ):
        frame, named = (first := framing(rows[old])).first_frame(None)
        frame_after, added = (second := framing(rows[old | new])).updated(frame, list(named.values()))
        before = first.readout(frame, named).assign(first.model, list(rows["text"][old]))
        after = (
            second.readout(frame_after, named | added)
            .assign(second.model, list(rows["text"]))
            .set_axis(rows.index)
        )
        had_one = (before["topic"] >= 0).to_numpy()
        kept = np.mean((before["name"].to_numpy() == after["name"][old].to_numpy())[had_one])
        food = after[is_food & (old | new)]
        held = {
            name: (food["topic"].eq(n).mean(), food["themes"].str.contains(name, regex=False).mean())
            for n, name in added.items()
        }
        print(
            f"{case}: {kept:.1%} of {had_one.sum():,} old rows keep their name. "
            f"New, with their shares of {len(food)} answers on food:",
            held,
            flush=True,
        )
    frame, named = framing(base := rows[:2700]).first_frame(None)
    announced = []
    for draw in range(20):
        later = pd.concat([base, rows[2700:].sample(450, random_state=draw)])
        announced += framing(later).updated(frame, list(named.values()))[1].values()
    print(f"Twenty ordinary months announce {len(announced)}:", announced)


def shuffled(names: list[str]) -> None:
    """Reports on 3,400 answers whose dates, services and ratings are shuffled."""
    rows = answers()[:3400]
    rows = rows.assign(
        date=pd.to_datetime(rows["date"], format="mixed", dayfirst=True).dt.strftime("%Y-%m-%d")
    )
    report, alarms = reprlab.theme_report(framing(rows).model, rows, by="service", tone="rating"), 0
    print(f"As they are, {len(report.findings)} differences are real.")
    for draw in range(100):
        rng, mixed = np.random.default_rng(draw), copy.copy(report)
        del vars(mixed)["real"]
        mixed.groupings = {
            title: replace(found, members=rng.permutation(found.members))
            for title, found in report.groupings.items()
        }
        mixed.ratings = rng.permutation(report.ratings)
        alarms += bool(mixed.findings)
    print(f"Shuffled, {alarms} of 100 reports call any difference real.")


def scale(names: list[str]) -> None:
    """The time of a whole page, with nothing cached. Each answer joins two real ones, so that few repeat."""
    rows = answers().assign(date="2022-01-31")
    corpus, rng = reprlab.read_corpus(rows[["text"]][:4000]), np.random.default_rng(0)
    model = (
        field(corpus)[1]("topics")
        if names
        else reprlab.fit("clustered_topics", corpus, init_from=field(corpus)[1]("lsa"), count=20)
    )
    for size in (10_000, 100_000):
        drawn = rows.sample(size, replace=True, random_state=0)
        drawn["text"] += " " + rng.choice(rows["text"].to_numpy(), size)
        began = time.process_time()
        with tempfile.TemporaryDirectory() as scratch:
            cache.use(Path(scratch))
            (page,) = reprlab.theme_report(model, drawn, by="service", tone="rating").save(
                f"{scratch}/themes.html"
            )
            print(
                f"{size:,} answers: {time.process_time() - began:.1f} s, {page.stat().st_size / 1e6:.1f} MB",
                flush=True,
            )


def bertopic(names: list[str]) -> None:
    """BERTopic on the vectors of our run, with the same rows set aside, and its outliers assigned."""
    from bertopic import BERTopic
    from umap import UMAP

    rows = answers()[:4000]
    texts, blend = list(rows["text"]), field(reprlab.read_corpus(rows[["text"]]))[1]("blend")
    kept = np.flatnonzero(set_aside(texts) == "")
    documents = [texts[row] for row in kept]
    for encoder, model in (("our vectors", blend), ("MiniLM", blend.parts["00"])):
        vectors, reducer = model.encode_known(documents), UMAP(15, 5, "cosine", min_dist=0, random_state=0)
        found = BERTopic(umap_model=reducer, nr_topics=40)
        topics = found.fit_transform(documents, vectors)[0]
        topics = np.array(found.reduce_outliers(documents, topics, strategy="embeddings", embeddings=vectors))
        alone = np.zeros((len(texts), topics.max() + 2), bool)
        alone[:, -1], alone[kept, -1], alone[kept, topics] = True, False, True
        several = alone.copy()
        several[kept, :-1] |= found.approximate_distribution(documents)[0] > 0.25
        scores = (best_match(rows["label"], side) for side in (several, alone))
        print(
            "BERTopic on {}, {} topics: F1 {:.3f}, or {:.3f} by the main topic alone.".format(
                encoder, topics.max() + 1, *scores
            )
        )


def main() -> None:
    parts = {part.__name__: part for part in (advice, match, bertopic, naming, months, shuffled, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=list(parts))
    parser.add_argument("names", nargs="*")
    arguments = parser.parse_args()
    cache.use(cache.shared_folder() / "computed")
    parts[arguments.part](arguments.names)


if __name__ == "__main__":
    main()
