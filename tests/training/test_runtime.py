import pytest
import torch

import reprlab
from tests.models.support import fit_small, themed_corpus


@pytest.mark.parametrize("name", ["docnade", "rsm", "vae", "lstm_lm"])
def test_a_cpu_run_never_asks_about_cuda(name, monkeypatch, tmp_path):
    def old_driver(*arguments):
        raise RuntimeError("The NVIDIA driver on your system is too old.")

    corpus = themed_corpus()
    for function in ("is_available", "device_count", "init", "_lazy_init", "manual_seed_all"):
        monkeypatch.setattr(torch.cuda, function, old_driver)
    fit_small(name, corpus, device="cpu").save(tmp_path / "model")
    model = reprlab.load(tmp_path / "model")
    assert reprlab.evaluate(model, corpus, ais_steps=5)["test"]["perplexity"] > 1 and model.sample(1)


@pytest.mark.parametrize(("gpus", "expected"), [(2, "cuda:1"), (0, "cpu")])
def test_a_saved_model_opens_on_its_device_if_that_is_there(gpus, expected, monkeypatch, tmp_path):
    """With no GPU at hand, this sees where the model is sent, and not what it computes there."""
    model, sent = fit_small("docnade", themed_corpus(), device="cpu"), []
    model.options = model.options.model_copy(update={"device": "cuda:1"})
    model.save(tmp_path / "model")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(gpus))
    monkeypatch.setattr(torch.nn.Module, "to", lambda self, device: sent.append(str(device)))
    reprlab.load(tmp_path / "model")
    assert sent == [expected]


def test_encoding_uses_deterministic_kernels_and_puts_the_setting_back():
    model, modes = fit_small("docnade", themed_corpus(), device="cpu"), []
    embed = model.embed
    model.embed = lambda batch: modes.append(torch.are_deterministic_algorithms_enabled()) or embed(batch)
    model.encode(["anything"])
    assert modes == [True] and not torch.are_deterministic_algorithms_enabled()
