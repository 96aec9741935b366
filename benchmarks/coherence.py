"""NPMI and C_v of 200 topics on R8, against gensim's CoherenceModel. Both use one process."""

import time

import numpy as np
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel

import reprlab
from benchmarks import corpora
from reprlab.metrics import coherence


def main() -> None:
    corpus = corpora.read("r8")
    model, reference = reprlab.fit("lsa", corpus, hidden=200), corpus.train.documents
    texts = [[model.schema.vocabulary[word] for word in document] for document in reference]
    peer = {"topics": model.topics(10), "texts": texts, "dictionary": Dictionary(texts), "processes": 1}
    top_words = np.array([[model.schema.word_ids[word] for word in topic] for topic in peer["topics"]])
    print("| Measure | gensim | reprlab | Times as fast | Largest difference |\n|---|---|---|---|---|")
    for name, ours in (("c_npmi", coherence.npmi), ("c_v", coherence.c_v)):
        began = time.process_time()
        theirs = CoherenceModel(coherence=name, **peer).get_coherence_per_topic()
        between, found = time.process_time(), ours(top_words, reference)
        slow, quick = between - began, time.process_time() - between
        apart = np.abs(found - theirs).max()
        print(f"| {name} | {slow:.1f} s | {quick:.2f} s | {slow / quick:.0f} | {apart:.0e} |")


if __name__ == "__main__":
    main()
