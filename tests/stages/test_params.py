import subprocess
import sys

import pytest

from reprlab import InputError
from stages.planning.params import parse_params, read_yaml
from tests.pipeline.workspace import CHAIN, ROOT, params


def run(model, **keys):
    return {"model": model, "corpus": "themes", **keys}


def derived(model, prior="none", init_from="none"):
    return run(model, prior=prior, init_from=init_from)


MISTAKES = [
    ({"runs": {"a": run("docnade", hiden=200)}}, r"runs\.a\.hiden.*'hidden'"),
    ({"runs": {"a": run("docnad")}}, r"runs\.a\.model.*'docnade'"),
    ({"runs": {"a": run("docnade", epochs=0)}}, r"runs\.a\.epochs"),
    ({"runs": {"a": run("docnade", epochs=True)}}, r"runs\.a\.epochs"),
    ({"runs": {"a": run("lsa") | {"corpus": "theme"}}}, r"runs\.a\.corpus.*'themes'"),
    ({"runs": {"a": run("docnadee")}}, r"runs\.a\.prior.*skipgram"),
    ({"runs": {"a": run("lsa")}, "evaluation": {"top_word": 5}}, r"evaluation\.top_word.*'top_words'"),
    ({"runs": {"a": run("lsa")}, "run": {}}, r"run: unknown key.*'runs'"),
    ({"runs": {"a": run("lsa"), "A": run("lsa")}}, r"runs\.A: the name is taken"),
    ({"runs": {"a": run("lsa")}, "extra_seeds": [1, 1]}, "extra_seeds.*each once"),
    ({"runs": {"a": run("lsa")}, "rank_by": "f1"}, "rank_by.*f1_macro"),
    *(
        ({"runs": {"a": run("lsa")}, "sweep": {"metric": "npmi", "spaces": spaces}}, message)
        for spaces, message in (
            ({"b": {"hidden": [1]}}, r"sweep\.spaces: no run"),
            ({"a": {"hiden": [1]}}, r"sweep\.spaces\.a\.hiden.*'hidden'"),
            ({"a": {"hidden": {"low": 0, "high": 9}}}, r"sweep\.spaces\.a\.hidden"),
        )
    ),
    ({"cooccurrence_runs": {"a": run("lsa")}}, "Move it to runs"),
    (
        {"runs": {"words": run("cbow")}, "derived_runs": {"a": derived("docnadee", "word")}},
        r"derived_runs\.a\.prior.*'words'",
    ),
    (
        {"runs": {"b": run("tfidf")}, "derived_runs": {"a": derived("docnadee", "b")}},
        r"derived_runs\.a\.prior.*one of",
    ),
    ({"runs": {"b": run("cbow"), "a": run("docnadee", prior="b")}}, r"runs\.a\.prior.*derived_runs"),
    (
        {"derived_runs": {"a": derived("docnade", init_from="b"), "b": derived("docnade", init_from="a")}},
        r"init_from: the runs form a cycle",
    ),
    *(
        ({"runs": {name: run("lsa")}}, "cannot be a name")
        for name in ("a; rm x", "../x", "$(x)", "-f", "a b")
    ),
]


@pytest.mark.parametrize(("sections", "message"), MISTAKES)
def test_a_mistake_is_refused_with_its_key(sections, message):
    with pytest.raises(InputError, match=message):
        parse_params(params(**sections))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: &x 1\nb: *x\n", "line 2.*aliases"),
        ("a: 1\na: 2\n", "duplicate key"),
        ("a: " + "[" * 5000, "nested past the limit"),
        ("#" * (2 << 20), "over the limit"),
    ],
    ids=["alias", "duplicate", "deep", "large"],
)
def test_yaml_that_cannot_be_trusted_is_refused(tmp_path, text, message):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_yaml(tmp_path / "params.yaml")


def test_the_default_runs_put_parents_first():
    order = list(parse_params(read_yaml(ROOT / "params.yaml")).runs)
    assert order.index("skipgram") < order.index("docnadee")


@pytest.mark.parametrize("study", sorted((ROOT / "studies").glob("*.yaml")), ids=lambda path: path.stem)
def test_a_study_is_valid(study, monkeypatch):
    monkeypatch.chdir(study.parent)  # for rivals.py
    assert parse_params(read_yaml(study)).runs


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "pipeline.main", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"torch", "sklearn", "mlflow", "prefect", "dvc", "pandas"}


def test_a_name_that_dvc_cannot_override_and_a_size_that_cannot_fit_are_met_at_the_start(workspace):
    workspace.change_params(runs={"20ng": CHAIN["runs"]["unigram"]})
    assert "cannot reach 20ng" in workspace.run("reprlab", "stage", "plan")
    workspace.edit("params.yaml", "hidden: 8", "hidden: 1000000000")
    assert "derived_runs.nade.hidden: " in workspace.run("reprlab", "stage", "plan", succeeds=False)
