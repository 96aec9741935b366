"""The first params.yaml of a workspace, with runs that suit the size of its corpus."""

import math
from collections import Counter
from collections.abc import Callable
from itertools import chain
from statistics import median
from typing import Any

from ruamel.yaml.comments import CommentedMap

from pipeline.workspace.yaml_text import inline, to_yaml
from reprlab.data.corpus import Corpus
from reprlab.evaluation.settings import EvaluationSettings
from reprlab.models.derived.ensemble import CHARACTERS, WORDS
from reprlab.nn.hub import DEFAULT_ENCODER, SEARCH_ENCODER
from reprlab.routing.few_labels import FEW_ROWS

HEADER = """\
# Corpora and runs: edit this file, then run `reprlab repro`.
# `reprlab models` lists the models, and `reprlab models NAME` lists one's options.
"""
FOOTER = """\
# To keep a champion for each job in MLflow's registry, which only a surely better model replaces:
# promotion: {jobs: [routing, search, topics]}
"""
COMMENTS = {
    "runs": "# Models that learn from a corpus alone.\n",
    "cooccurrence_runs": "# Models that learn from a co-occurrence matrix.\n",
    "derived_runs": "# Models that build on other runs. Give `prior` and `init_from`: a run, or none.\n",
}
# A Boltzmann machine and an autoencoder seldom win, so they are tried only where they cost seconds.
SMALL_CORPUS_WORDS = 30_000
WATCHED_WORDS = 15_000
# Below this, the usual tenth for validation is under twenty queries.
FEW_QUERIES = 250
UNLABELLED_FOR_TUNING, TUNED_CHARACTERS = 500, 300
# An ensemble holds every view's logits for thousands of rows.
MOST_JOINED_CLASSES = 1000
# As many as the evaluation compares, and as a reader can take in.
THEMES = EvaluationSettings().topic_count
NUMERIC_RUNS = {
    "binary": ("ae", "denoising_ae", "vae", "rbm", "made"),
    "unit": ("ae", "denoising_ae", "vae", "rbm"),
    "real": ("ae", "denoising_ae", "vae", "gaussian_rbm"),
}


def first_params(name: str, entry: dict[str, Any], corpus: Corpus, encoder: str | None = None) -> str:
    """Return the text of a first params.yaml.

    Args:
        name: The corpus's name.
        entry: Its keys.
        corpus: The corpus itself, by whose size the runs are set.
        encoder: The sentence encoder's name or folder, or None to leave it out.
    """
    rows = len(corpus.train)
    # A network needs some 1,500 steps, however many examples there are.
    batch = _clamp(16, 2 ** round(math.log2(rows / 20)), 512)
    network: dict[str, Any] = {"epochs": _clamp(2, 1500 * batch / rows, 60), "batch_size": batch}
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
        tokens = max(1, len(corpus.train.documents.tokens))
        sections["corpora"][name]["vocabulary_size"] = _vocabulary_size(tokens)
        # A DocNADE's learning curve takes a softmax per word, where its training takes one per document.
        if (watched := _clamp(100, WATCHED_WORDS * rows / tokens, 5000)) < len(corpus.validation):
            network["validation_limit"] = watched
        # With one cut, a DocNADE gives nearly the same vectors in a third of the time.
        network |= {
            "epochs": shorter["epochs"],
            "validate_every": math.ceil(shorter["epochs"] / 5),
            "cuts": 1,
        }
        raw_text = [{"model": "sentence_encoder", "encoder": encoder}] if encoder else []
        runs = sections["runs"] = {
            "ngrams": run("ngrams", repeat=False),
            **(
                {"sentence_encoder": run("sentence_encoder", encoder=encoder, repeat=False)}
                if encoder
                else {}
            ),
            "bm25": run("bm25", repeat=False),
            "hybrid": run("hybrid", encoder=search_encoder(encoder) or "none"),
            "skipgram": run("skipgram", epochs=_clamp(5, 2_000_000 / tokens, 50)),
            "docnade": run("docnade", **network),
        }
        if tokens < SMALL_CORPUS_WORDS:
            runs |= {
                # Without `epochs` it takes the few thousand steps that it needs to learn more than length.
                "rsm": run("rsm"),
                "denoising_ae": run("denoising_ae", **shorter),
            }
        sections["derived_runs"] = {
            "docnadee": run("docnadee", prior="skipgram", init_from="none", **network),
            "fusion": run("fusion", prior="none", init_from="docnade", views=[*raw_text, "ngrams"]),
            "adapted": run("adapted", prior="none", init_from="fusion"),
            "topics": run("clustered_topics", prior="none", init_from="adapted", count=THEMES),
        }
        if encoder:
            # People's themes follow meaning first, and wording a little. This space also hardly moves
            # overnight.
            meaning = _encoders(encoder)
            sections["derived_runs"]["blend"] = run(
                "fusion", prior="none", init_from="ngrams", views=meaning["views"],
                weights=[*meaning["weights"], len(meaning["weights"]) / 4], sparse_width=200,
            )  # fmt: skip
            sections["derived_runs"]["topics"]["init_from"] = "blend"
        for_few_labels = _for_few_labels(corpus, encoder, run)
        sections["derived_runs"] |= for_few_labels
        if any(corpus.validation.labels()) and len(set(chain(*corpus.train.labels()))) <= MOST_JOINED_CLASSES:
            boltzmann = "rsm" if "rsm" in runs else "none"
            ensemble = run("ensemble", prior=boltzmann, init_from="docnade", views=_views(corpus, encoder))
            sections["derived_runs"]["ensemble"] = ensemble
            if encoder and "tuned" not in for_few_labels:
                sections["derived_runs"]["tuned"] = run("tuned_ensemble", prior="none", init_from="ensemble")
    else:
        sections["corpora"][name]["values"] = corpus.schema.kind
        sections["runs"] = {model: run(model, **network) for model in NUMERIC_RUNS[corpus.schema.kind]}
    comments = COMMENTS | {
        "extra_seeds": "# With [1, 2], every run is trained twice more, and intervals cover training too.\n"
    }
    blocks = (comments.get(key, "") + to_yaml({key: value}) for key, value in sections.items())
    return HEADER + "\n".join([*blocks, FOOTER])


def sizes_for_few_queries(corpus: Corpus) -> dict[str, float]:
    """Return the sizes of the splits for a corpus whose queries are too few to spare any for training."""
    if "query" not in corpus.train.extras or corpus.report["drawn"] != ["validation", "test"]:
        return {}
    queries = {query for split in corpus.splits.values() for query in split.extra("query") if query}
    return {"test_size": 0.5, "validation_size": 0.9} if 4 <= len(queries) < FEW_QUERIES else {}


def _views(corpus: Corpus, encoder: str | None) -> dict[str, Any]:
    """Return the views of the run `ensemble`. Where texts have several lines, the first is one more."""
    views: dict[str, Any] = {"encoders": {"model": "fusion", **_encoders(encoder)}} if encoder else {}
    views |= {"words": dict(WORDS), "characters": dict(CHARACTERS)}
    if 2 * sum("\n" in text for text in corpus.train.texts) > len(corpus.train):
        views["first line"] = WORDS | {"first_line": True}
    return views


def _encoders(encoder: str) -> dict[str, Any]:
    """Return the options of a fusion of the field's encoder and that for search."""
    names = dict.fromkeys([encoder, search_encoder(encoder)])
    return {
        "views": [{"model": "sentence_encoder", "encoder": name} for name in names],
        "weights": [1] * len(names),
    }


def _for_few_labels(corpus: Corpus, encoder: str | None, run: Callable[..., Any]) -> dict[str, Any]:
    """Return the further runs for a corpus with few labels.

    Where unlabelled short texts are many, the encoder is fine-tuned on guesses for those too.
    """
    train, runs = corpus.train, dict[str, Any]()
    labels = train.labels()
    sizes = Counter(chain.from_iterable(labels))
    classes = len({*sizes, *train.classes})
    if not classes or sizes.total() >= FEW_ROWS * classes:
        return runs
    parent = "sentence_encoder" if encoder else "ngrams"
    if encoder and search_encoder(encoder) != encoder:
        runs[parent := "encoders"] = run("fusion", prior="none", init_from="none", **_encoders(encoder))
    if (
        encoder
        and labels.count([]) >= UNLABELLED_FOR_TUNING
        and median(map(len, train.texts)) <= TUNED_CHARACTERS
    ):
        runs["tuned"], parent = run("tuned_encoder", prior="none", init_from=parent), "tuned"
    if not any(corpus.validation.labels()):
        runs["router"] = run("probe", prior="none", init_from=parent)
    return runs


def search_encoder(encoder: str | None) -> str | None:
    """Return the encoder for `hybrid`: the field's own, unless that is the small English one."""
    return SEARCH_ENCODER if encoder == DEFAULT_ENCODER else encoder


def _vocabulary_size(tokens: int) -> int:
    return 5000 if tokens < 2_000_000 else 10_000 if tokens < 20_000_000 else 20_000


def _clamp(low: int, value: float, high: int) -> int:
    """Return `value`, rounded and kept between `low` and `high`."""
    return min(max(round(value), low), high)
