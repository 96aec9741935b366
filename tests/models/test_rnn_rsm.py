from itertools import product

import numpy as np
import pytest
import torch

import reprlab
from reprlab.data.corpus import Corpus
from reprlab.data.packed import Packed
from reprlab.data.schema import Schema
from reprlab.models.capabilities import Effort
from tests.models.support import fit_small, randomized, split_of, text_corpus
from tests.samples import THEMES


def drifting_corpus():
    """Over six years, fruit gives way to tools."""
    rng, schema = np.random.default_rng(0), Schema("text", THEMES["fruit"] + THEMES["tools"], "whitespace")

    def split(count):
        years = rng.integers(6, size=count)
        themes = ["tools" if rng.random() < 0.05 + 0.18 * year else "fruit" for year in years]
        texts = [" ".join(rng.choice(THEMES[theme], 10)) for theme in themes]
        return split_of(schema.prepare(texts), None, texts, {"time": (2000.0 + years).tolist()})

    return Corpus(schema, split(900), split(60), split(200))


def test_a_planted_drift_is_recovered_and_dates_documents():
    corpus = drifting_corpus()
    model = reprlab.fit("rnn_rsm", corpus, hidden=4, epochs=25, learning_rate=0.02, device="cpu")
    times, trends = model.topic_trends()
    moving = [topic for topic, trend in enumerate(trends) if np.ptp(trend) > 0.5]
    assert moving
    for topic in moving:
        about_tools = model.topics(1)[topic][0] in THEMES["tools"]
        assert np.corrcoef(times, trends[topic])[0, 1] * (1 if about_tools else -1) > 0.95
    figures = reprlab.evaluate(model, corpus, skip=["likelihood"])["test"]
    assert figures["date_error"] < 0.9 * figures["date_error_of_median"]


@pytest.fixture
def model():
    return randomized(fit_small("rnn_rsm", text_corpus(["a b c", "c b", "a"] * 2), hidden=3), 0.4)


def test_probabilities_over_words_and_slices_sum_to_one(model):
    documents = Packed.from_lists(product(range(3), repeat=3))
    joint, _ = model.log_joint(documents, Effort(ais_steps=300, ais_chains=64))
    np.testing.assert_allclose(np.exp(joint).sum(axis=0), model.shares, rtol=0.05)


def test_a_slices_biases_depend_only_on_earlier_slices(model):
    before = torch.cat(model.biases(), 1)
    model.profiles[1] += 1
    moved = (torch.cat(model.biases(), 1) != before).any(1)
    assert moved.tolist() == [False, False, True]
