"""The rivals of the studies do what their libraries do."""

import runpy
import shutil

import numpy as np
from sklearn.linear_model import LogisticRegression

import reprlab
from reprlab.metrics.hierarchy import topics_at
from tests.pipeline.workspace import ROOT
from tests.samples import write_csv


def test_the_regression_predicts_as_scikit_learn_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "studies/rivals.py", tmp_path)
    corpus = reprlab.read_corpus(write_csv(tmp_path / "rows.csv"), label="label")
    parent = reprlab.fit("lsa", corpus, hidden=6)
    rival = reprlab.fit("rivals.py:Regression", corpus, init_from=parent)
    train, test = (parent.encode(split.texts) for split in (corpus.train, corpus.test))
    peer = LogisticRegression().fit(train, np.ravel(corpus.train.labels()))
    assert np.ravel(rival.predictions(test)["label"]).tolist() == peer.predict(test).tolist()


def test_the_tree_over_bertopics_clusters_gives_its_topics_back():
    owners = np.array([2, 0, 2, 1, 0, 2])
    merges = runpy.run_path(str(ROOT / "studies/rivals.py"))["_merges"](owners)
    found = topics_at(merges, np.ones(6), 3)[1]
    assert ((found == found[:, None]) == (owners == owners[:, None])).all()
