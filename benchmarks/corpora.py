"""The studies' corpora, for benchmarks."""

import reprlab
from pipeline.workspace.layout import shipped
from reprlab.data.corpus import Corpus
from stages.planning.params import read_yaml

STUDIES = {"r8": "pretraining", "20news": "density", "tmn": "paper"}


def read(name: str) -> Corpus:
    return reprlab.read_corpus(**read_yaml(shipped("studies") / f"{STUDIES[name]}.yaml")["corpora"][name])
