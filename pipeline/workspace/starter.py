"""The first params.yaml of a workspace, with runs that suit the size of its corpus."""

import io
import math
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap

from reprlab.data.corpus import Corpus

HEADER = """\
# Corpora and runs: edit this file, then run `dvc repro`.
# `reprlab models` lists the models, and `reprlab models NAME` lists one's options.
"""
COMMENTS = {
    "runs": "# Models that learn from a corpus alone.\n",
    "cooccurrence_runs": "# Models that learn from a co-occurrence matrix.\n",
    "derived_runs": "# Models that build on other runs. Give `prior` and `init_from`: a run, or none.\n",
}
NUMERIC_RUNS = {
    "binary": ("ae", "denoising_ae", "vae", "rbm", "made"),
    "unit": ("ae", "denoising_ae", "vae", "rbm"),
    "real": ("ae", "denoising_ae", "vae", "gaussian_rbm"),
}


def first_params(name: str, entry: dict[str, Any], corpus: Corpus) -> str:
    """`entry` is the corpus's own keys."""
    rows = len(corpus.train)
    # A network needs some 1,500 steps, however many examples there are.
    batch = _within(16, 2 ** round(math.log2(rows / 20)), 512)
    network = {"epochs": _within(2, 1500 * batch / rows, 60), "batch_size": batch}
    shorter = network | {"epochs": math.ceil(network["epochs"] / 2)}
    network["validate_every"] = math.ceil(network["epochs"] / 10)

    def run(model: str, **options: Any) -> CommentedMap:
        return inline({"model": model, "corpus": name, **options})

    sections: dict[str, Any] = {
        "seed": 0,
        "extra_seeds": [],
        "corpora": {name: dict(entry)},
        **{key: {} for key in COMMENTS},
    }
    if corpus.schema.kind == "text":
        tokens = len(corpus.train.documents.tokens)
        sections["corpora"][name]["vocabulary_size"] = _vocabulary_size(tokens)
        sections["runs"] = {
            "unigram": run("unigram"),
            "tfidf": run("tfidf"),
            "lsa": run("lsa", hidden=_within(2, rows / 4, 200)),
            "skipgram": run("skipgram", epochs=_within(5, 2_000_000 / tokens, 50)),
            "rsm": run("rsm", **shorter),
            "denoising_ae": run("denoising_ae", **shorter),
            "docnade": run("docnade", **network),
        }
        sections["cooccurrence_runs"]["ppmi_svd"] = run("ppmi_svd")
        sections["derived_runs"]["docnadee"] = run("docnadee", prior="skipgram", init_from="none", **network)
    else:
        sections["corpora"][name]["values"] = corpus.schema.kind
        sections["runs"] = {model: run(model, **network) for model in NUMERIC_RUNS[corpus.schema.kind]}
    comments = COMMENTS | {
        "extra_seeds": "# With [1, 2], every run is trained twice more, and intervals cover training too.\n"
    }
    blocks = (comments.get(key, "") + to_yaml({key: value}) for key, value in sections.items())
    return HEADER + "\n".join(blocks)


def to_yaml(value: Any) -> str:
    writer, text = YAML(), io.StringIO()
    writer.width = 1000
    writer.representer.ignore_aliases = lambda data: True
    writer.dump(value, text)
    return text.getvalue()


def inline(values: dict[str, Any]) -> CommentedMap:
    mapping = CommentedMap(values)
    mapping.fa.set_flow_style()
    return mapping


def _vocabulary_size(tokens: int) -> int:
    return 5000 if tokens < 2_000_000 else 10_000 if tokens < 20_000_000 else 20_000


def _within(low: int, value: float, high: int) -> int:
    return min(max(round(value), low), high)
