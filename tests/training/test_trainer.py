import numpy as np
import pytest
import torch

import reprlab
from reprlab.models.base import Context
from reprlab.training.options import TrainingOptions
from reprlab.training.trainer import Phase, train
from tests.models.support import fit_small, same_weights, text_corpus, themed_corpus


def walk(validation=1, rows=1, **options):
    """One weight, which training pushes past 3, where its validation loss is lowest."""
    network = torch.nn.ParameterList([torch.zeros(())])
    (weight,), batches, places = network, [], []

    def loss(batch, rng):
        batches.append(batch.tolist())
        return -weight

    # Under a constant gradient each of Adam's steps is the learning rate.
    settings = TrainingOptions(**{"learning_rate": 1, "schedule": "constant"} | options)
    examples = np.arange(rows), np.arange(validation)
    phase = Phase("walk", [weight], loss, *examples, settings, lambda batch, rng: (weight - 3) ** 2)
    history = train(network, [phase], Context(on_epoch=places.append))
    assert places == history
    return round(weight.item(), 3), history, batches


@pytest.mark.parametrize(
    ("options", "weight", "epochs"),
    [
        ({"epochs": 30, "patience": 2}, 3, 5),
        ({"epochs": 30, "patience": 2, "validate_every": 3}, 3, 9),
        ({"epochs": 6, "patience": 10}, 3, 6),
        ({"epochs": 30, "patience": None}, 30, 30),
        ({"epochs": 30}, 3, 13),
        ({"epochs": 6}, 6, 6),
        ({"epochs": 30, "validate_every": 0}, 30, 30),
        ({"epochs": 30, "patience": 2, "validation": 0}, 30, 30),
    ],
)
def test_when_training_stops_and_which_weights_it_keeps(options, weight, epochs):
    kept, history, _ = walk(**options)
    assert (kept, len(history)) == (weight, epochs)


def test_the_last_epoch_is_always_validated():
    history = walk(epochs=5, validate_every=2)[1]
    assert [row["epoch"] for row in history if "validation_loss" in row] == [2, 4, 5]


def test_the_linear_schedule_falls_at_every_step():
    assert walk(rows=2, batch_size=1, epochs=2, schedule="linear")[0] == 1 + 0.75 + 0.5 + 0.25


def test_an_epoch_shows_every_example_once_in_a_new_order():
    batches = walk(rows=10, batch_size=4, epochs=2)[2]
    assert [len(batch) for batch in batches] == [4, 3, 3] * 2
    first, second = np.concatenate(batches).reshape(2, 10).tolist()
    assert sorted(first) == sorted(second) == list(range(10)) and first != second


@pytest.mark.parametrize("patience", [{"patience": None}, {}])
@pytest.mark.parametrize("name", ["idocnade", "dbn", "stacked_ae", "classifier"])
def test_validating_changes_no_weight(name, patience):
    # Validation contradicts training, so its best epoch is not the last.
    rows = [("a a b", ["x"]), ("c d d", ["y"])] * 8
    corpus = text_corpus(rows, [("a d a c", ["y"]), ("b b b a", ["y"])])
    options = {"epochs": 6, "learning_rate": 0.1, **patience}
    always, never = (fit_small(name, corpus, validate_every=every, **options) for every in (1, 0))
    assert "validation_loss" in always.history[0] and "validation_loss" not in never.history[0]
    assert same_weights(always, never)


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
@pytest.mark.parametrize("name", ["docnade", "rsm", "ae", "classifier"])
def test_divergence_names_the_learning_rate(name, optimizer):
    with pytest.raises(reprlab.TrainingError, match="learning_rate"):
        fit_small(name, themed_corpus(), learning_rate=1e39, optimizer=optimizer)


def test_a_rate_that_would_crash_gensim_is_refused():
    with pytest.raises(reprlab.InputError, match="learning_rate"):
        fit_small("skipgram", themed_corpus(), learning_rate=1e39)


def test_a_device_that_is_absent_is_refused():
    with pytest.raises(reprlab.InputError, match="device"):
        fit_small("ae", themed_corpus(), device="cuda:99")
