"""What every registered model must do. A new model is covered by being registered."""

import json
import math
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch

import reprlab
from reprlab.models import registry
from reprlab.models.capabilities import (
    Effort,
    EstimatedLikelihood,
    ExactLikelihood,
    FineTunable,
    Prediction,
    Reconstruction,
    Sampling,
    Topics,
    WordVectors,
)
from tests.models.support import (
    corpus_of_kind,
    fit_parent,
    fit_small,
    parents_of,
    same_weights,
    small_options,
    text_corpus,
    with_extras,
)
from tests.samples import write_csv

NAMES = [preset.name for preset in registry.presets() if preset.model.encodes == "anything"]
TEXTS = ["apple mango apple", "", "qqq zzz", "zebra", "hammer big drill " * 20]


def accepts(name):
    return registry.find(name).model.accepts


def having(capability, names=NAMES):
    return [name for name in names if issubclass(registry.find(name).model, capability)]


TEXT_NAMES = [name for name in NAMES if "text" in accepts(name)]


@cache
def trained_on(name, kind):
    corpus = with_extras(corpus_of_kind(kind), registry.find(name).model.needs)
    inputs = TEXTS if corpus.schema.kind == "text" else corpus.test.items[:5]
    return fit_small(name, corpus), corpus, inputs


def trained(name):
    return trained_on(name, accepts(name)[0])


def python(script, *arguments, **environment):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    root = Path(__file__).parents[2]
    done = subprocess.run(command, env=os.environ | environment, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(("name", "kind"), [(name, kind) for name in NAMES for kind in accepts(name)])
def test_every_input_gets_its_own_finite_row(name, kind):
    model, _, inputs = trained_on(name, kind)
    vectors = model.encode(inputs)
    assert vectors.dtype == np.float32 and vectors.ndim == 2 and len(vectors) == len(inputs)
    assert np.isfinite(vectors).all() and not np.array_equal(vectors[0], vectors[3])
    alone = np.concatenate([model.encode(inputs[row : row + 1]) for row in range(len(inputs))])
    np.testing.assert_allclose(alone, vectors, rtol=1e-4, atol=1e-5)
    nothing = model.encode(inputs[:0])
    assert (nothing.shape, nothing.dtype) == ((0, vectors.shape[1]), np.float32)


@pytest.mark.parametrize("name", NAMES)
def test_a_saved_model_loads_as_it_was(name, tmp_path):
    model, _, inputs = trained(name)
    model.save(tmp_path / "model")
    loaded = reprlab.load(tmp_path / "model")
    assert same_weights(model, loaded)
    assert (loaded.options, loaded.schema, loaded.history) == (model.options, model.schema, model.history)
    np.testing.assert_allclose(loaded.encode(inputs), model.encode(inputs), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", NAMES)
def test_the_seed_alone_decides_the_weights(name):
    model, corpus, _ = trained(name)
    torch.rand(3)
    callers = torch.get_rng_state()
    assert same_weights(model, fit_small(name, corpus))
    assert torch.equal(callers, torch.get_rng_state())
    if "epochs" in small_options(name) and model.metadata.get("fine_tuning", {"pays": True})["pays"]:
        assert not same_weights(model, fit_small(name, corpus, seed=1))


@pytest.mark.parametrize("name", NAMES)
def test_evaluation_gives_figures_and_moves_no_weight(name):
    model, corpus, _ = trained(name)
    before = {key: array.copy() for key, array in model.state().items()}
    metrics = reprlab.evaluate(model, corpus, probe_strengths=[10], top_words=2, ais_steps=20)
    for figures in (metrics["validation"], metrics["test"]):
        assert ("ir_precision" in figures) != model.traits.only_routes
        assert "f1_macro" in figures and all(map(math.isfinite, figures.values()))
    assert all(np.array_equal(before[key], array) for key, array in model.state().items())


@pytest.mark.parametrize(("name", "key"), [(name, key) for name in NAMES for key in parents_of(name)])
def test_a_parent_is_used_and_left_alone(name, key):
    without, corpus, _ = trained(name)
    wanted = parents_of(name)[key]
    parent = fit_parent(wanted, corpus)
    child = fit_small(name, corpus, **{key: parent})
    assert same_weights(parent, fit_parent(wanted, corpus))
    if wanted.required:
        with pytest.raises(reprlab.InputError, match=key):
            fit_small(name, corpus, **{key: None})
    else:
        assert not same_weights(child, without)


@pytest.mark.parametrize("name", TEXT_NAMES)
def test_the_one_word_document(name):
    model = fit_small(name, text_corpus([("apple", ["fruit"])]))
    vectors = model.encode(["apple"])
    assert len(vectors) == 1 and np.isfinite(vectors).all()


@pytest.mark.parametrize("name", TEXT_NAMES)
def test_blank_documents_do_not_stop_training(name):
    rows = [("", ["a"]), ("apple mango", ["a"]), ("", ["b"]), ("zebra", ["b"]), ("", [])]
    options = {"batch_size": 1} if "batch_size" in small_options(name) else {}
    assert np.isfinite(fit_small(name, text_corpus(rows, rows[:1]), **options).encode(TEXTS)).all()


@pytest.mark.parametrize("name", having(Topics, TEXT_NAMES))
def test_exported_weights_give_the_displayed_topics(name, tmp_path):
    words = ["zebra", "apple", "mango"]
    rows = [("zebra zebra apple", ["a"]), ("mango apple", ["b"]), ("mango", ["b"])] * 4
    model = fit_small(name, text_corpus(rows, vocabulary=words))
    model.save(tmp_path / "model")
    assert json.loads((tmp_path / "model" / "vocabulary.json").read_text()) == words
    topics = [dict(zip(words, row, strict=True)) for row in reprlab.load(tmp_path / "model").topic_weights()]
    assert model.topics(2, raw=True) == [sorted(topic, key=topic.get, reverse=True)[:2] for topic in topics]


@pytest.mark.parametrize("name", having(WordVectors, TEXT_NAMES))
def test_word_vectors_have_a_row_per_word(name):
    model, corpus, _ = trained_on(name, "text")
    vectors = model.word_vectors()
    assert vectors.ndim == 2 and len(vectors) == len(corpus.vocabulary) and np.isfinite(vectors).all()


@pytest.mark.parametrize("name", having(ExactLikelihood))
def test_likelihoods_are_finite_and_independent_of_the_batch(name):
    model, _, inputs = trained(name)
    nats = model.log_likelihood(inputs)
    assert nats.shape == (len(inputs),) and np.isfinite(nats).all()
    alone = [model.log_likelihood(inputs[row : row + 1])[0] for row in range(len(inputs))]
    np.testing.assert_allclose(alone, nats, rtol=1e-4)
    assert model.log_likelihood(inputs[:0]).shape == (0,)


def with_kinds(capability):
    return [(name, kind) for name in having(capability) for kind in accepts(name)]


@pytest.mark.parametrize(("name", "kind"), with_kinds(EstimatedLikelihood))
def test_an_estimate_is_finite_and_decided_by_its_seed(name, kind):
    model, corpus, _ = trained_on(name, kind)
    items, effort = model.view(corpus.test.items), Effort(ais_steps=20)
    first = model.estimated_log_likelihood(items, effort)
    assert first.nats.shape == first.errors.shape == (len(items),)
    assert np.isfinite(first.nats).all() and (first.errors >= 0).all()
    np.testing.assert_array_equal(
        first.nats, fit_small(name, corpus).estimated_log_likelihood(items, effort).nats
    )


@pytest.mark.parametrize(("name", "kind"), with_kinds(Sampling))
def test_samples_are_valid_input_and_decided_by_their_seed(name, kind):
    model, _, _ = trained_on(name, kind)
    callers = torch.get_rng_state()
    first, again, other = (model.sample(3, length=5, seed=seed) for seed in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert len(first) == 3 and np.isfinite(model.encode(first)).all()
    assert torch.equal(callers, torch.get_rng_state())


@pytest.mark.parametrize(("name", "kind"), with_kinds(Reconstruction))
def test_a_reconstruction_has_the_shape_of_its_input(name, kind):
    model, corpus, _ = trained_on(name, kind)
    rebuilt = model.reconstruct(model.view(corpus.test.items))
    assert rebuilt.shape == (len(corpus.test), corpus.schema.width) and np.isfinite(rebuilt).all()


@pytest.mark.parametrize("name", having(Prediction))
def test_predictions_are_training_labels(name):
    model, corpus, inputs = trained(name)
    predicted = model.predict(inputs)["label"]
    assert len(predicted) == len(inputs) and all(row in [[], *corpus.train.labels()] for row in predicted)
    assert all(row in corpus.train.labels() for row in model.predictions(model.view_inputs(inputs))["label"])
    assert model.predict(inputs[:0]) == {"label": []}


@pytest.mark.parametrize("name", having(FineTunable))
def test_an_encoder_is_a_copy(name):
    model, corpus, _ = trained(name)
    with torch.no_grad():
        for parameter in model.encoder().parameters():
            parameter.zero_()
    assert same_weights(model, fit_small(name, corpus))


LOAD_ALL = """
import json, sys, pathlib, numpy, reprlab
folder = pathlib.Path(sys.argv[1])
for name, inputs in json.loads((folder / "inputs.json").read_text()).items():
    numpy.save(folder / f"{name}.npy", reprlab.load(folder / name).encode(inputs))
"""


@pytest.mark.drill
def test_a_new_process_without_a_gpu_gives_the_same_vectors(tmp_path):
    inputs = {name: np.asarray(trained(name)[2]).tolist() for name in NAMES}
    (tmp_path / "inputs.json").write_text(json.dumps(inputs))
    for name in NAMES:
        trained(name)[0].save(tmp_path / name)
    python(LOAD_ALL, tmp_path, CUDA_VISIBLE_DEVICES="")
    for name in NAMES:
        expected = trained(name)[0].encode(inputs[name])
        np.testing.assert_allclose(np.load(tmp_path / f"{name}.npy"), expected, atol=1e-6, err_msg=name)


FINGERPRINT = """
import hashlib, sys, reprlab
from tests.models.support import fit_small
corpus = reprlab.read_corpus(sys.argv[1], text="text", label="label")
print(corpus.vocabulary, [split.ids for split in corpus.splits.values()])
for name in ("skipgram", "rsm", "idocnade", "classifier"):
    state = fit_small(name, corpus).state()
    print(hashlib.sha256(b"".join(state[key].tobytes() for key in sorted(state))).hexdigest())
"""


@pytest.mark.drill
def test_the_hash_seed_changes_nothing(tmp_path):
    path = write_csv(tmp_path / "themes.csv")
    first, second = (python(FINGERPRINT, path, PYTHONHASHSEED=seed) for seed in "12")
    assert first == second and len(first.splitlines()) == 5
