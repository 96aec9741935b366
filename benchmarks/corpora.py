"""The studies' corpora, for benchmarks."""

import tempfile
from pathlib import Path

import pandas as pd

import reprlab
from pipeline.workspace.layout import shipped
from reprlab.data.corpus import Corpus
from reprlab.data.download import fetch
from reprlab.data.sources import File
from stages.planning.params import read_yaml

STUDIES = {"r8": "pretraining", "20news": "density", "tmn": "paper"}
STUDIES |= {"tmntitle": "topics", **dict.fromkeys(("banking77", "trec6", "newsgroups"), "field")}


def read(name: str, **keys: object) -> Corpus:
    if name == "reuters":  # the raw stories
        return reprlab.read_corpus(File(dataset="reuters"), label="labels", **keys)
    entry = read_yaml(shipped("studies") / f"{STUDIES[name]}.yaml")["corpora"][name]
    return reprlab.read_corpus(**entry | keys)


def dataset(name: str) -> Path:
    """The converted file or folder of a public data set."""
    with tempfile.TemporaryDirectory() as scratch:
        return fetch(File(dataset=name), Path(scratch))


def labelled_rows(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `text` and `label` of each row of a corpus's training file, and of its test file."""
    corpus = read(name, validation_size=0)
    train, test = (
        pd.DataFrame({"text": split.texts, "label": [label for label, *_ in split.labels()]})
        for split in (corpus.train, corpus.test)
    )
    return train, test
