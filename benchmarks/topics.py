"""The topics study beside NMF, tomotopy's LDA and BERTopic, all scored on test by the same code.

Give it a finished workspace of the study. It needs the extra `bench`.
"""

import argparse
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

os.environ |= {"OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1"}

import numpy as np

import reprlab
from reprlab import cache
from reprlab.data.corpus import Corpus, Split
from reprlab.data.stop_words import FOR_TOPICS
from reprlab.metrics.clustering import nmi
from reprlab.metrics.retrieval import unit_rows
from reprlab.metrics.stability import topic_stability
from reprlab.topics.readout import picked
from reprlab.topics.scores import completion_gains, halves, score_topics
from reprlab.topics.terms import Terms
from reprlab.topics.wording import distinctive_words
from stages.workspace import Workspace

COUNTS, SEEDS = (50, 20), (0, 1, 2)
CORPORA = ("newsgroups", "state_union", "r8", "banking77", "tmntitle")
# A method's name, its number of topics, their words, and the topic of each text of `texts_of`'s three lists.
Found = tuple[str, int, list[list[str]], list[np.ndarray]]
COMPLETED = 2000


def texts_of(corpus: Corpus) -> list[list[str]]:
    """The training texts, the test texts, and the first halves of some test texts."""
    return [
        corpus.train.texts,
        corpus.test.texts,
        [halves(t)[0] for t in corpus.test.sample(COMPLETED, 0).texts],
    ]


def read_out(name: str, count: int, model: Any, corpus: Corpus) -> Found:
    readout = model.readout.at(count)
    splits = (Split(corpus.schema.prepare(texts), {"id": texts, "text": texts}) for texts in texts_of(corpus))
    placed = [readout.strengths(model, model.view_split(s)).argmax(axis=1) for s in splits]
    return name, count, readout.words(10), placed


def ours(workspace: Path, name: str, corpus: Corpus, seed: int) -> Iterator[Found]:
    def load(run: object) -> Any:
        return reprlab.load(workspace / f"artifacts/models/{name}_{run}{f'.seed{seed}' * bool(seed)}")

    for count in COUNTS:
        yield read_out("`clustered_topics`", count, load(count), corpus)
        yield read_out("`docnade`", count, load("docnade"), corpus)
        for peer, title in (("nmf", "NMF"), ("lda", "LDA")):
            yield read_out(title, count, reprlab.fit(peer, corpus, hidden=count, seed=seed), corpus)


def bertopic(corpus: Corpus, vectors: list[np.ndarray], seed: int, seconds: list[float]) -> Iterator[Found]:
    """With its defaults, a stop list as its guide advises, and its outliers given to the nearest topic.

    It is scored once with its own words, and once with those that our picker finds for its clusters.
    """
    from bertopic import BERTopic
    from sklearn.feature_extraction.text import CountVectorizer
    from umap import UMAP

    words = {word for word in corpus.vocabulary if len(word) > 1 and not word.isdigit()} - FOR_TOPICS
    counter = CountVectorizer(analyzer=lambda text: [w for w in corpus.schema.tokenize(text) if w in words])
    reducer = UMAP(
        n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", low_memory=False, random_state=seed
    )
    texts, began = corpus.train.texts, time.process_time()
    model = BERTopic(vectorizer_model=counter, umap_model=reducer).fit(texts, vectors[0])
    seconds.append(time.process_time() - began)
    terms = Terms.of(corpus.train, corpus.schema)
    for count in COUNTS:
        model.reduce_topics(texts, count + model._outliers)
        topics = [
            [word for word, _ in listed if word]
            for number, listed in model.get_topics().items()
            if number >= 0
        ]
        centres = model.topic_embeddings_[model._outliers :]
        given = [
            np.array(model.topics_),
            *(model.transform(*pair)[0] for pair in list(zip(texts_of(corpus), vectors, strict=True))[1:]),
        ]
        placed = [
            np.where(np.array(own) < 0, (rows @ unit_rows(centres).T).argmax(axis=1), own)
            for own, rows in zip(given, vectors, strict=True)
        ]
        yield "BERTopic, its own words", count, topics, placed
        counts = (
            terms.presence[np.flatnonzero(given[0] == topic)].sum(axis=0) for topic in range(len(topics))
        )
        candidates = [[terms.words[word] for word in distinctive_words(own, terms)] for own in counts]
        yield "BERTopic", count, [words[:10] for words in picked(candidates, terms)], placed


def our_seconds(workspace: Path, name: str, corpus: Corpus) -> float:
    """Of clustering and describing, once the parent's vectors are there."""
    parent: Any = reprlab.load(workspace / f"artifacts/models/{name}_adapted")
    known = {len(split): parent.encode_split(split) for split in (corpus.train, corpus.validation)}
    parent.encode_split, began = lambda split: known[len(split)], time.process_time()
    reprlab.fit("clustered_topics", corpus, init_from=parent, count=50)
    return time.process_time() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("corpora", nargs="*", default=CORPORA)
    parser.add_argument("--seeds", type=int, default=len(SEEDS), help="how many to use")
    arguments = parser.parse_args()
    cache.use(Workspace(arguments.workspace).cache)
    print("| Corpus | Topics | Method | NPMI | Distinct | Covered | NMI | Completion | Stability |")
    print("|---" * 9 + "|")
    for name in arguments.corpora:
        corpus = Corpus.load(arguments.workspace / "artifacts/corpora" / name)
        encoder, labels = reprlab.fit("sentence_encoder", corpus), corpus.test.labels()
        vectors = [encoder.encode_known(texts) for texts in texts_of(corpus)]
        endings = corpus.schema.prepare([halves(t)[1] for t in corpus.test.sample(COMPLETED, 0).texts])
        results, seconds = defaultdict(list), list[float]()
        for seed in SEEDS[: arguments.seeds]:
            found = (
                *ours(arguments.workspace, name, corpus, seed),
                *bertopic(corpus, vectors, seed, seconds),
            )
            for method, count, topics, placed in found:
                scores = score_topics(topics, corpus.test.texts, corpus.schema)
                agreement = nmi(placed[1], np.array([row[0] for row in labels])) if all(labels) else np.nan
                gains = completion_gains(
                    corpus.train.documents, placed[0], endings, placed[2], corpus.schema.width
                )
                results[count, method].append(
                    (topics, [*list(scores.values())[1:], agreement, np.nanmean(gains)])
                )
        for (count, method), runs in sorted(results.items()):
            lists, table = [topics for topics, _ in runs], np.array([row for _, row in runs])
            npmi, distinct, covered, agreement, completion = table.mean(axis=0)
            spread = table[:, 0].std(ddof=1) if len(runs) > 1 else np.nan
            cells = f"{npmi:.3f} ±{spread:.3f} | {distinct:.2f} | {covered:.2f} | {agreement:.3f}"
            cells += f" | {completion:.3f}"
            size = (
                f"{count}" if all(len(one) == count for one in lists) else f"{count} ({min(map(len, lists))})"
            )
            stability = topic_stability(lists) if len(runs) > 1 else np.nan
            print(f"| {name} | {size} | {method} | {cells} | {stability:.2f} |", flush=True)
        own = our_seconds(arguments.workspace, name, corpus)
        print(f"{name}: BERTopic {min(seconds):.1f} s, ours {own:.1f} s")  # its fastest seed has no warm-up


if __name__ == "__main__":
    main()
