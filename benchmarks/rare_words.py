"""What hiding rare words costs: accuracy on banking77, with five labels a class and with all.

Run it under an earlier release too, to compare. `--min-count` sets the corpus's key of that name.
"""

import argparse

import reprlab
from benchmarks.routing import accuracy, rows, with_labels

MODELS = {"ngrams": {}, "tfidf": {}, "fusion": {"views": ["sentence_encoder", "ngrams"], "weights": [1, 1]}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", choices=MODELS)
    parser.add_argument("--min-count", type=int)
    chosen = parser.parse_args()
    keys = {"min_count": chosen.min_count} if chosen.min_count else {}
    test = rows("banking77", "test")
    for title, train in (
        ("five labels a class, and no other text", rows("banking77", "train_5")),
        ("five labels a class, among unlabelled rows", with_labels("banking77", 5)),
        ("all labels", rows("banking77", "train")),
    ):
        corpus = reprlab.read_corpus(train, label="label", validation_size=0, test_size=0, **keys)
        for name in chosen.models:
            router = reprlab.fit("probe", corpus, init_from=reprlab.fit(name, corpus, **MODELS[name]))
            print(
                f"{title}; {len(corpus.vocabulary):,} words; {name}: {accuracy(router, test):.4f}", flush=True
            )


if __name__ == "__main__":
    main()
