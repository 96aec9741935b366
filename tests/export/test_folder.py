"""An exported model must give the same answers in a process that has no torch, and no reprlab but its own."""

import json
import runpy
import subprocess
import sys
from importlib import metadata

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import tokenizers
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import reprlab
from reprlab.data.build import corpus_from_texts
from reprlab.export.folder import export_model
from reprlab.models import registry
from reprlab.models.capabilities import Portable
from tests.models import outside
from tests.models.support import fit_small, themed_corpus
from tests.samples import themed_rows

TEXTS = ["Apple, MANGO and apple apple apple!", "", "qqq", "ｚｅｂｒａ hammer " * 9]
RUN = """
import json, pathlib, runpy, sys
sys.modules.update(dict.fromkeys([*sys.argv[4:], "huggingface_hub"]))
sys.meta_path[:] = [finder for finder in sys.meta_path if "ditable" not in repr(finder)]
found = {}
for folder in pathlib.Path(sys.argv[1]).iterdir():
    model, texts = runpy.run_path(str(folder / "model.py"))["Model"](), json.loads(sys.argv[2])
    found[folder.name] = [model.encode(texts).tolist(), model.predict(texts), model.encode([]).shape[0]]
    if folder.name == "router":
        for file in pathlib.Path(sys.argv[3]).iterdir():
            assert len(model.route(file)) == 2 and len(model.search("apple", file))
assert "library" in sys.modules["reprlab"].__file__
print(json.dumps(found))
"""


def not_installed_by(requirements):
    """The modules here that an environment with only these would lack."""
    names = [Requirement(line).name for line in requirements]
    for name in names:
        own = map(Requirement, metadata.requires(name) or [])
        names += {r.name for r in own if not r.marker or r.marker.evaluate({"extra": ""})} - set(names)
    installed = set(map(canonicalize_name, [*names, "reprlab"]))
    found = metadata.packages_distributions().items()
    return [module for module, owners in found if installed.isdisjoint(map(canonicalize_name, owners))]


def test_every_kind_of_model_and_a_probe_on_it_runs_alone(tmp_path, tmp_path_factory):
    _, texts, labels = zip(*themed_rows(90), strict=True)
    corpus, logged = (corpus_from_texts(texts, labels, counts=counts) for counts in ("raw", "log"))
    names = [p.name for p in registry.presets() if issubclass(p.model, Portable) and p.name != "probe"]
    models = {name: fit_small(name, corpus) for name in names if not name.startswith("ctx")}
    models["powered"] = fit_small("ideepdne", logged, length_power=0.5)
    models |= {
        f"probe on {n}": reprlab.fit("probe", corpus, init_from=models[n])
        for n in ("student", "vae", "docnadee")
    }
    encoder = {"model": "sentence_encoder", "encoder": outside.encoder_folder()}
    fused = reprlab.fit(
        "fusion",
        corpus,
        views=[encoder, "ngrams", {"model": "docnade", "hidden": 4, "epochs": 2}],
        weights=[1, 1, 1],
    )
    models["router"] = reprlab.fit("probe", corpus, init_from=fit_small("adapted", corpus, init_from=fused))
    models |= {name: fit_small(name, corpus) for name in ("lsa", "rbm")}
    for parent in ("powered", "lsa"):
        source = corpus if parent == "lsa" else logged
        models[f"classifier on {parent}"] = fit_small("classifier", source, init_from=models[parent])
    assert {"docnade", "stacked_ae", "student"} < set(models)
    for name, model in models.items():
        export_model(model, tmp_path / name)
    assert f"tokenizers=={tokenizers.__version__}" in (tmp_path / "student/requirements.txt").read_text()
    files, table = tmp_path_factory.mktemp("files"), pd.DataFrame({"text": ["apple mango", "zebra"]})
    table.to_csv(files / "new.csv"), table.to_excel(files / "new.xlsx")
    absent = not_installed_by((tmp_path / "router/requirements.txt").read_text().split())
    assert {"torch", "sklearn", "transformers"} < set(absent)
    command = [sys.executable, "-c", RUN, tmp_path, json.dumps(TEXTS), files, *absent]
    found = json.loads(subprocess.check_output(command))
    for name, model in models.items():
        np.testing.assert_allclose(found[name][0], model.encode(TEXTS), atol=1e-4, err_msg=name)
        assert found[name][1:] == [model.predict(TEXTS) if model.supervised else {}, 0]


@pytest.mark.parametrize("name", ["lstm_lm", "ctx_docnade"])
def test_a_model_that_cannot_be_exported_says_so(tmp_path, name):
    corpus = themed_corpus()
    with pytest.raises(reprlab.InputError, match="export"):
        export_model(fit_small(name, corpus), tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_an_export_takes_a_table_a_list_or_a_file_and_its_bare_graph_runs_elsewhere(tmp_path):
    table = pd.DataFrame(themed_rows(200), columns=["id", "subject", "label"]).assign(body="see above")
    corpus = reprlab.read_corpus(table, text=["subject", "body"], label="label")
    router = reprlab.fit("probe", corpus, init_from=fit_small("docnade", corpus, epochs=20))
    export_model(router, tmp_path / "out")
    exported = runpy.run_path(str(tmp_path / "out/model.py"))["Model"]()
    table[:3].to_csv(tmp_path / "new.csv")
    expected = router.predict(table[:3], precision=0.8)
    assert (
        exported.predict(table[:3], precision=0.8)
        == exported.predict(tmp_path / "new.csv", precision=0.8)
        == expected
    )
    assert len(expected["label"]) == 3 and exported.predict([""]) == router.predict([""]) == {"label": [[]]}
    word = json.loads((tmp_path / "out/export.json").read_text())["vocabulary"].index("apple")
    feed = {"ids": np.array([[word]]), "counts": np.ones((1, 1), np.float32)}
    (vectors,) = onnxruntime.InferenceSession(tmp_path / "out/model.onnx").run(["vectors"], feed)
    np.testing.assert_allclose(vectors, router.encode("apple"), atol=1e-5)
