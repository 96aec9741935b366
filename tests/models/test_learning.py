"""Every model that is trained must find planted classes better than it does untrained."""

from functools import cache

import numpy as np
import pytest

import reprlab
from reprlab.data.corpus import Corpus
from reprlab.data.schema import Schema
from reprlab.evaluation.catalogue import TASKS
from reprlab.models import registry
from tests.models.support import fit_small, split_of, text_corpus, with_extras
from tests.models.test_contract import NAMES, accepts

# What these need to get going on so small a corpus.
LEARNING = {
    "vae": {"epochs": 30, "learning_rate": 0.01, "hidden": [32]},
    "rnn_rsm": {"epochs": 40, "learning_rate": 0.02},
    "adapted": {"hidden": 64, "neighbourhood": 0.1, "head_share": 1},
    "rsm": {"epochs": 60, "learning_rate": 0.02},
    "dbn": {"epochs": 60, "learning_rate": 0.03},
    "dbm": {"epochs": 60, "learning_rate": 0.03, "hidden": [16, 8]},
    "siamese_lstm": {"epochs": 30, "learning_rate": 0.03},
}


@cache
def planted(kind):
    """Three classes, each a faint pattern under heavy noise, so that a random projection blurs them."""
    rng, count = np.random.default_rng(0), 480
    classes = rng.integers(3, size=count)
    if kind == "text":
        own = rng.integers(12, size=(count, 16)) + 12 * classes[:, None]
        words = np.where(rng.random((count, 16)) < 0.4, own, rng.integers(36, 60, size=(count, 16)))
        rows = [(" ".join(f"w{w}" for w in row), [str(c)]) for row, c in zip(words, classes, strict=True)]
        return text_corpus(rows[:360], rows[360:420], rows[420:])
    odds = 0.5 + 0.25 * np.sign(rng.standard_normal((3, 4, 4))).repeat(2, 1).repeat(2, 2).reshape(3, 64)
    values = (rng.random((count, 64)) < odds[classes]).astype(np.float32)
    values += (kind == "real") * 0.1 * rng.standard_normal(values.shape, np.float32)
    splits = (split_of(values[rows], {"label": [[str(c)] for c in classes[rows]]}) for rows in SPLIT_ROWS)
    return Corpus(Schema(kind, shape=[8, 8]), *splits)


SPLIT_ROWS = np.split(np.arange(480), [360, 420])


@pytest.mark.parametrize(
    "name",
    # The stand-in encoder knows none of these words, so the tuned models have tests of their own.
    [
        name
        for name in NAMES
        if "learning_rate" in type(registry.find(name).default_options()).model_fields
        and not name.startswith("tuned_")
    ],
)
def test_training_beats_the_untrained_model(name):
    corpus = with_extras(planted(accepts(name)[0]), registry.find(name).model.needs)
    fields = type(registry.find(name).default_options()).model_fields
    frozen = {key: 1e-12 for key in fields if key.endswith("learning_rate")}
    longer = {key: 12 for key in fields if key.endswith("epochs")} | LEARNING.get(name, {})

    def scores(options):
        only = [task for task in TASKS if task != "retrieval"]
        parent = {"init_from": reprlab.fit("tfidf", corpus)} if name in ("adapted", "student") else {}
        model = fit_small(name, corpus, **options, **parent)
        return reprlab.evaluate(model, corpus, retrieval_fraction=0.2, skip=only)["test"]

    before, after = (
        scores(LEARNING.get(name, {}) | frozen | {key: 1 for key in longer if key.endswith("epochs")}),
        scores(longer),
    )
    assert after["ir_precision"] > before["ir_precision"] + 0.05
