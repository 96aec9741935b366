from contextlib import suppress

import pytest

from reprlab.models.base import Context
from reprlab.models.building import fit_in_context
from tests.models.support import same_weights, small_options, themed_corpus


class Crash(Exception):
    pass


def fit(name, folder=None, crash_after=None):
    """The model, and how many epochs this attempt trained."""
    rows = []

    def on_epoch(row):
        rows.append(row)
        if len(rows) == crash_after:
            raise Crash

    options = small_options(name) | {"epochs": 4, "patience": 3}
    with suppress(Crash):
        model = fit_in_context(name, themed_corpus(), options, Context(checkpoints=folder, on_epoch=on_epoch))
        return model, len(rows)


@pytest.fixture(autouse=True)
def checkpoint_every_epoch(monkeypatch):
    monkeypatch.setenv("REPRLAB_CHECKPOINT_SECONDS", "0")


@pytest.mark.parametrize(
    ("name", "epochs"), [("idocnade", 2), ("dbm", 6), ("dbm", 9), ("stacked_ae", 5), ("lstm_lm", 3)]
)
def test_a_resumed_run_ends_as_an_undisturbed_one(name, epochs, tmp_path):
    whole, total = fit(name)
    fit(name, tmp_path, crash_after=epochs)
    resumed, rest = fit(name, tmp_path)
    assert rest == total - epochs
    assert same_weights(resumed, whole) and resumed.history == whole.history


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data[:-9] + bytes(9), lambda data: b""]
)
def test_a_damaged_checkpoint_is_passed_over(damage, tmp_path):
    fit("docnade", tmp_path, crash_after=2)
    (path,) = tmp_path.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    model, epochs = fit("docnade", tmp_path)
    assert epochs == 4 and same_weights(model, fit("docnade")[0])
