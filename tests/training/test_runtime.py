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
