"""Search: long documents, a reranker, and speed at 100,000 passages."""

import argparse
import os
import resource
import time
from collections import defaultdict

os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
import pandas as pd
from scipy.stats import sem, t

import reprlab
from benchmarks.corpora import dataset, read
from reprlab.metrics import inverted_file
from reprlab.metrics.relevance import ranking_quality
from reprlab.search.judgements import answers_of
from reprlab.search.ranking import Ranker

RERANKER, RERANKED = "cross-encoder/ms-marco-MiniLM-L6-v2", 20


def with_interval(values: np.ndarray, sign: str = "") -> str:
    return f"{values.mean():{sign}.3f} ±{t.ppf(0.975, len(values) - 1) * sem(values):.3f}"


def judged(name: str) -> reprlab.Corpus:
    return reprlab.read_corpus(dataset(name), format="beir", validation_size=0)


def long_documents() -> None:
    """XQuAD's paragraphs come five to an article. Each is asked for when it is first, and when it is last."""
    corpus = judged("xquad_en")
    paragraphs = pd.read_json(dataset("xquad_en") / "corpus.jsonl", lines=True)["text"]
    articles = np.reshape([text.strip() for text in paragraphs], (-1, 5)).tolist()
    questions = pd.DataFrame({"query": corpus.test.extra("query"), "text": corpus.test.texts})
    joined = reprlab.read_corpus(list(map("\n\n".join, articles)), test_size=0, validation_size=0)
    finder, found = reprlab.fit("hybrid", joined), defaultdict(list)
    for turn in range(5):
        turned = [parts[turn:] + parts[:turn] for parts in articles]
        ranker = Ranker(finder, list(map("\n\n".join, turned)))
        for end in (0, -1):
            article = {parts[end]: place for place, parts in enumerate(turned)}
            asked = questions[questions["text"].map(lambda text: text.rpartition("\n\n")[2]).isin(article)]
            for (row, (_, text)), hits in zip(
                asked.iterrows(), ranker.search(list(asked["query"]), 10), strict=True
            ):
                answer = {article[text.rpartition("\n\n")[2]]: 1}
                found[end].append((row, ranking_quality([hit.place for hit in hits], answer)[0]))
    first, last = (np.array(sorted(found[end]))[:, 1] for end in (0, -1))
    print(f"{len(first)} questions. First: {with_interval(first)}. Last: {with_interval(last)}.")
    print(f"The difference is {with_interval(last - first, '+')}.")


def reranker() -> None:
    """Rerank the first hits of 60 queries of each collection with a cross-encoder."""
    from sentence_transformers import CrossEncoder

    judge = CrossEncoder(RERANKER, device="cpu")
    for name in ("cranfield", "xquad_en"):
        corpus = judged(name)
        documents = list(dict.fromkeys(corpus.train.texts))
        answers = answers_of(corpus.test, documents)
        queries = list(answers)[:: len(answers) // 60][:60]
        gains, seconds = [], 0.0
        for query, hits in zip(
            queries, Ranker(reprlab.fit("hybrid", corpus), documents).search(queries, RERANKED), strict=True
        ):
            began = time.process_time()
            order = np.argsort(-judge.predict([(query, hit.passage) for hit in hits], batch_size=4))
            seconds += time.process_time() - began
            places, grades = np.array([hit.place for hit in hits]), answers[query].grades
            gains.append(ranking_quality(places[order], grades)[0] - ranking_quality(places, grades)[0])
        print(f"{name}: {with_interval(np.array(gains), '+')}, for {seconds / len(queries):.2f} s a query.")


def scale(passages: int) -> None:
    """Each passage joins the halves of two news titles. The queries are held-out titles."""
    import bm25s

    news, rng = read("tmntitle"), np.random.default_rng(0)
    titles, queries = [text.split() for text in news.train.texts], news.test.texts[:200]
    pairs = ((titles[a], titles[b]) for a, b in rng.integers(len(titles), size=(passages, 2)))
    texts = [" ".join(a[: len(a) // 2 + 1] + b[len(b) // 2 :]) for a, b in pairs]
    began = time.perf_counter()
    finder = reprlab.fit("hybrid", reprlab.read_corpus(texts, test_size=0, validation_size=0))
    trained, index = time.perf_counter(), reprlab.Index(finder, texts)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"Training, with encoding: {trained - began:.0f} s.",
        f"Indexing: {time.perf_counter() - trained:.0f} s. {peak:.2f} GB.",
    )
    words, peer = finder.parts["words"], bm25s.BM25()
    peer.index(list(map(words.terms, texts)), show_progress=False)
    contenders = {
        "hybrid": index.hits,
        "encoder": finder.parts["encoder"].encode,
        "bm25s": lambda query: peer.retrieve([words.terms(query)], show_progress=False),
    }
    seconds = defaultdict(list)
    for query in queries:
        for name, answer in contenders.items():
            began = time.perf_counter()
            answer(query)
            seconds[name].append(time.perf_counter() - began)
    print({name: f"{1e3 * np.median(times):.1f} ms" for name, times in seconds.items()})
    inverted_file.EXACT_CELLS = 1 << 62
    both = zip(
        *(ranker.search(queries, 10) for ranker in (index.ranker, Ranker(finder, index.documents.texts))),
        strict=True,
    )
    shared = [len({hit.place for hit in a} & {hit.place for hit in b}) / max(1, len(b)) for a, b in both]
    print(f"It finds {np.mean(shared):.1%} of the first ten of an exact search.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["long", "rerank", "scale"])
    parser.add_argument("--passages", type=int, default=100_000)
    asked = parser.parse_args()
    parts = {"long": long_documents, "rerank": reranker}
    (parts | {"scale": lambda: scale(asked.passages)})[asked.part]()
