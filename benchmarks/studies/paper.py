"""The tables that set the study `paper` beside the published figures."""

from collections.abc import Iterator

from benchmarks.studies.results import Results
from reprlab.evaluation.catalogue import find_metric

METRICS = {name: find_metric(name).title for name in ("perplexity", "ir_precision", "f1_macro")}
CORPORA = {"newsgroups": "20NSshort", "trec6": "TREC6", "tmntitle": "TMNtitle", "tmn": "TMN"}
# Gupta, Chaudhary, Buettner and Schütze 2019, Tables 1 and 4: the full softmax, in the order of METRICS.
MODELS = ("docnade", "idocnade", "docnadee", "idocnadee")
PUBLISHED = {
    "newsgroups": [(646, 0.25, 0.428), (639, 0.26, 0.456), (638, 0.28, 0.473), (633, 0.28, 0.518)],
    "trec6": [(64, 0.54, 0.804), (61, 0.56, 0.808), (62, 0.56, 0.854), (60, 0.57, 0.842)],
    "tmntitle": [(711, 0.44, 0.624), (670, 0.46, 0.632), (668, 0.54, 0.697), (664, 0.55, 0.696)],
    "tmn": [(592, 0.60, 0.740), (560, 0.64, 0.751), (563, 0.64, 0.765), (561, 0.66, 0.771)],
}
TUNED = ("plain_likelihood", "plain_retrieval", "plain_wide")


def defaults(results: Results) -> Iterator[list[str]]:
    yield ["Corpus", "Metric", "The paper's DocNADE", "`docnade`", "Verdict"]
    for corpus, title in CORPORA.items():
        for metric, theirs in zip(METRICS, PUBLISHED[corpus][0], strict=True):
            ours = results.score(f"{corpus}_defaults", metric)
            yield [title, METRICS[metric], f"{theirs:g}", f"{ours}", ours.against(theirs)]


def tuned(results: Results) -> Iterator[list[str]]:
    yield ["Corpus", "Metric", "The paper's best", "Ours", "Run", "Verdict"]
    for corpus, title in CORPORA.items():
        for metric, column in zip(METRICS, zip(*PUBLISHED[corpus], strict=True), strict=True):
            sign = find_metric(metric).sign
            name = max(TUNED, key=lambda name: sign * results.validation(f"{corpus}_{name}", metric))
            theirs, ours = sign * max(sign * v for v in column), results.score(f"{corpus}_{name}", metric)
            yield [title, METRICS[metric], f"{theirs:g}", f"{ours}", f"`{name}`", ours.against(theirs)]


def recipe(results: Results) -> Iterator[list[str]]:
    yield ["Corpus", "Model", "Published perplexity", "Ours", "Difference"]
    for corpus, models in (("newsgroups", MODELS), ("trec6", MODELS[:1])):
        for model, (theirs, *_) in zip(models, PUBLISHED[corpus], strict=False):
            ours = results.score(f"{corpus}_paper_{model}_sigmoid", "perplexity")
            yield [CORPORA[corpus], f"`{model}`", f"{theirs:g}", f"{ours}", f"{ours.value / theirs - 1:+.1%}"]


def tfidf(results: Results) -> Iterator[list[str]]:
    yield ["`tfidf`", *CORPORA.values()]
    for metric in list(METRICS)[1:]:
        yield [METRICS[metric], *(f"{results.score(f'{corpus}_tfidf', metric)}" for corpus in CORPORA)]
