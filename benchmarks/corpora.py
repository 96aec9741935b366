"""The studies' corpora, for benchmarks."""

import pandas as pd

import reprlab
from pipeline.workspace.layout import shipped
from reprlab.data.corpus import Corpus
from stages.planning.params import read_yaml

STUDIES = {"r8": "pretraining", "20news": "density", "tmn": "paper"}
STUDIES |= dict.fromkeys(("banking77", "tmntitle", "trec6", "newsgroups"), "field")


def read(name: str, **keys: object) -> Corpus:
    if name == "reuters":  # the raw stories; docs/studies.md says how to get them
        return reprlab.read_corpus("data/reuters21578/reuters21578.jsonl.gz", label="labels", **keys)
    entry = read_yaml(shipped("studies") / f"{STUDIES[name]}.yaml")["corpora"][name]
    return reprlab.read_corpus(**entry | keys)


def labelled_rows(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `text` and `label` of each row of a corpus's training file, and of its test file."""
    corpus = read(name, validation_size=0)
    train, test = (
        pd.DataFrame({"text": split.texts, "label": [label for label, *_ in split.labels()]})
        for split in (corpus.train, corpus.test)
    )
    return train, test
