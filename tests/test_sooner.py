"""Nothing is loaded or encoded that is not needed, and no short cut changes a result."""

import subprocess
import sys

import numpy as np
import pytest
import torch

import reprlab
from reprlab import cache
from reprlab.data.build import corpus_from_texts
from reprlab.models.baselines.ngrams import Ngrams
from reprlab.nn import sparse
from reprlab.routing.suggest import suggest
from tests.models import outside
from tests.models.support import fit_small, themed_corpus
from tests.samples import themed_rows

TEXTS = ["apple apple apple mango", "", "zebra drill red"]


@pytest.mark.parametrize(
    ("name", "options"), [("docnade", {}), ("ideepdnee", {"length_power": 0.5, "activation": "relu"})]
)
def test_a_frozen_docnade_gives_the_networks_vectors(name, options):
    model = fit_small(name, themed_corpus(), **options)
    np.testing.assert_allclose(model.as_view().encode(TEXTS), model.encode(TEXTS), atol=1e-6)


def test_a_router_on_the_default_views_predicts_without_torch_or_scikit_learn(corpus, tmp_path):
    views = [
        {"model": "sentence_encoder", "encoder": outside.encoder_folder()},
        "ngrams",
        {"model": "docnade", "epochs": 1},
    ]
    fused = reprlab.fit("fusion", corpus, views=views, weights=[1, 1, 1])
    reprlab.fit("probe", corpus, init_from=fit_small("adapted", corpus, init_from=fused)).save(
        tmp_path / "router"
    )
    script = (
        "import sys; sys.modules.update(torch=None, sklearn=None); from pipeline.main import main; main()"
    )
    command = [sys.executable, "-c", script, "predict", tmp_path / "router", "-"]
    assert "fruit" in subprocess.check_output(command, input="apple pear plum", text=True)


def test_stages_share_a_views_vectors_and_get_the_same_bits(monkeypatch):
    corpus = corpus_from_texts([row[1] for row in themed_rows(900)])
    alone, other = reprlab.fit("ngrams", corpus), reprlab.fit("ngrams", corpus, words=1)
    expected, calls, encode = alone.encode_split(corpus.train), [], Ngrams.document_vectors
    monkeypatch.setenv("DVC_STAGE", "train@any")
    monkeypatch.setattr(
        Ngrams, "document_vectors", lambda model, texts: calls.append(1) or encode(model, texts)
    )
    for model in (alone, reprlab.fit("ngrams", corpus)):
        assert (model.encode_split(corpus.train) != expected).nnz == 0
    assert len(calls) == 1 and other.encode_split(corpus.train).shape != expected.shape
    cache.free([cache.PASSING])
    assert cache.PASSING not in cache.sizes()


def test_suggest_gives_every_row_if_there_are_no_more(corpus):
    router = reprlab.fit("probe", corpus, init_from=reprlab.fit("tfidf", corpus))
    picks = suggest(router, [*TEXTS, TEXTS[0]], 1000)
    assert picks.index.tolist() == [2, 0] and picks["stands_for"].tolist() == [1, 1]


def test_a_large_product_is_torchs_own_in_every_layout():
    rows, weight, bias = torch.rand(64, 300), torch.rand(200, 300), torch.rand(200)
    for inputs, table in ((rows, weight), (rows.T.contiguous().T, weight.T.contiguous().T)):
        torch.testing.assert_close(sparse.product(inputs, table, bias), rows @ weight.T + bias)
