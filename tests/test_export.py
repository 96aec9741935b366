"""An exported model must give the same answers in a process that has neither torch nor reprlab."""

import json
import subprocess
import sys

import numpy as np
import pytest
import tokenizers

import reprlab
from reprlab.data.build import corpus_from_texts
from reprlab.export.to_onnx import export_onnx
from reprlab.models import registry
from reprlab.models.capabilities import Portable
from tests.models.support import fit_small, themed_corpus
from tests.samples import themed_rows

TEXTS = ["Apple, MANGO and apple apple apple!", "", "qqq", "ｚｅｂｒａ hammer " * 9]
RUN = """
import json, pathlib, runpy, sys
sys.modules.update(torch=None, reprlab=None, scipy=None)
found = {}
for folder in pathlib.Path(sys.argv[1]).iterdir():
    model, texts = runpy.run_path(str(folder / "model.py"))["Model"](), json.loads(sys.argv[2])
    found[folder.name] = [model.encode(texts).tolist(), model.predict(texts), model.encode([]).shape[0]]
print(json.dumps(found))
"""


def test_every_portable_model_and_a_probe_on_it_runs_alone(tmp_path):
    _, texts, labels = zip(*themed_rows(90), strict=True)
    corpus, logged = (corpus_from_texts(texts, labels, counts=counts) for counts in ("raw", "log"))
    names = [p.name for p in registry.presets() if issubclass(p.model, Portable) and p.name != "probe"]
    models = {name: fit_small(name, corpus) for name in names if not name.startswith("ctx")}
    models["powered"] = fit_small("ideepdne", logged, length_power=0.5)
    models |= {
        f"probe on {n}": reprlab.fit("probe", corpus, init_from=models[n])
        for n in ("student", "vae", "docnadee")
    }
    assert {"docnade", "stacked_ae", "student"} < set(models)
    for name, model in models.items():
        export_onnx(model, tmp_path / name)
    assert f"tokenizers=={tokenizers.__version__}" in (tmp_path / "student/requirements.txt").read_text()
    found = json.loads(subprocess.check_output([sys.executable, "-c", RUN, tmp_path, json.dumps(TEXTS)]))
    for name, model in models.items():
        np.testing.assert_allclose(found[name][0], model.encode(TEXTS), atol=1e-4, err_msg=name)
        assert found[name][1:] == [model.predict(TEXTS) if model.supervised else {}, 0]


@pytest.mark.parametrize("name", ["lsa", "ctx_docnade", "probe"])
def test_a_model_that_cannot_be_exported_says_so(tmp_path, name):
    corpus = themed_corpus()
    parent = {"init_from": reprlab.fit("tfidf", corpus)} if name == "probe" else {}
    with pytest.raises(reprlab.InputError, match="export"):
        export_onnx(fit_small(name, corpus, **parent), tmp_path / "out")
    assert not list(tmp_path.iterdir())
