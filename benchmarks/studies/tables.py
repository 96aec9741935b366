"""The tables of each study. A page shows one under the line `<!-- generated: STUDY TABLE -->`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from benchmarks.studies import paper
from benchmarks.studies.results import Results
from reprlab.evaluation.catalogue import find_metric

Rows = Iterator[list[str]]
Table = Callable[[Results], Iterable[list[str]]]
# Each maps a part of a run's name to its title in a table.
Titles = Mapping[str, str]

CORPORA = paper.CORPORA | {"banking77": "banking77", "r8": "R8", "german": "German", "chinese": "Chinese"}
COLLECTIONS = {
    "cranfield": "Cranfield",
    "xquad_en": "XQuAD English",
    "xquad_de": "German",
    "xquad_zh": "Chinese",
}
INTENTS = {"banking77": "banking77", "clinc150": "CLINC150"}
STACKS = ("dbn", "dbm", "stacked_ae")
# Germain, Gregor, Murray and Larochelle 2015, in nats.
PUBLISHED_NLL = {"mushrooms": (15.15, 9.81, 9.68), "nips": (277.37, 273.08, 280.25)}
VERDICTS = {"ahead": "held", "tie": "no clear difference", "behind": "the opposite held"}


def corpora(*names: str) -> Titles:
    return {name: CORPORA[name] for name in names}


def runs(*names: str) -> Titles:
    return {name: f"`{name}`" for name in names}


def grid(metric: str, columns: Titles, rows: Titles, leads: Mapping[str, tuple[str, str]] = {}) -> Table:
    """One metric, with a column for each corpus. `leads` adds rows of paired differences."""

    def table(results: Results) -> Rows:
        yield [find_metric(metric).title, *columns.values()]
        for run, title in rows.items():
            yield [title, *(f"{results.score(f'{column}_{run}', metric)}" for column in columns)]
        for title, (first, second) in leads.items():
            found = (results.lead(f"{c}_{first}", f"{c}_{second}", metric) for c in columns)
            yield [title, *(f"{lead:+}{' (tie)' * (lead.against(0) == 'tie')}" for lead in found)]

    return table


def scores(metrics: Sequence[str], rows: Titles, prefix: str = "") -> Table:
    """Several metrics, with a row for each run."""

    def table(results: Results) -> Rows:
        yield ["Run", *(find_metric(metric).title for metric in metrics)]
        for run, title in rows.items():
            yield [title, *(f"{results.score(prefix + run, metric)}" for metric in metrics)]

    return table


def claim(*tests: tuple[str, str, str, str]) -> Table:
    """Tests of a claim. Each has the data, the run that should be better, the other run, and the metric."""

    def table(results: Results) -> Rows:
        yield ["Data", "Measure", "Run", "Score", "Against", "Score", "The claim"]
        for data, first, second, metric in tests:
            cells = (
                cell for run in (first, second) for cell in (f"`{run}`", f"{results.score(run, metric)}")
            )
            verdict = VERDICTS[results.lead(first, second, metric).against(0)]
            yield [data, find_metric(metric).title, *cells, verdict]

    return table


def headline(job: str, data: str, metric: str, ours: str, rival: str, title: str) -> Table:
    """A row of the README's table."""

    def table(results: Results) -> Rows:
        verdict = results.lead(ours, rival, metric).against(0)
        figures = (f"{results.score(run, metric).value:.3f}" for run in (ours, rival))
        yield [job, data, *figures, title, verdict]

    return table


def vectors(results: Results) -> Rows:
    models = ("rbm", "nade", "made")
    yield ["Nats", *(cell for model in models for cell in (f"`{model}`", "Published"))]
    for data, published in PUBLISHED_NLL.items():
        pairs = zip((results.score(f"{data}_{model}", "nll") for model in models), published, strict=True)
        yield [data, *(cell for ours, theirs in pairs for cell in (f"{ours}", f"{theirs:g}"))]


def on_short_texts(variant: str) -> Table:
    return claim(*(
        (CORPORA[corpus], f"{corpus}_{variant}", f"{corpus}_docnade", metric)
        for corpus in ("newsgroups", "tmntitle") for metric in ("perplexity", "ir_precision")
    ))  # fmt: skip


def pretraining(share: int) -> Table:
    return claim(*(
        (title, f"{data}_{stack}_{share}", f"{data}_scratch_{share}", "accuracy")
        for data, title in (("r8", "R8"), ("mnist", "MNIST")) for stack in STACKS
    ))  # fmt: skip


FIELD = corpora("banking77", "newsgroups", "r8", "trec6", "german", "chinese")
THEMES = corpora("banking77", "newsgroups", "tmntitle", "r8")
TOPIC_RUNS = {"topics": "`topics`", "bertopic": "BERTopic", "lda": "LDA", "nmf": "NMF"}
TOPIC_LEADS = {"The lead over BERTopic": ("topics", "bertopic")}
ROUTING_RUNS = {
    "0_encoders": "class names alone: two encoders",
    "5_regression": "5 a class: logistic regression on MiniLM",
    "5_encoders": "5 a class: two encoders",
    "5_tuned": "5 a class: two encoders, fine-tuned",
    "all_regression": "all: logistic regression on MiniLM",
    "all_ensemble": "all: `ensemble`",
}
ROUTING_LEADS = {
    "5 a class: the lead over regression": ("5_tuned", "5_regression"),
    "all: the lead over regression": ("all_ensemble", "all_regression"),
}
ORDERED = {"trec6": "TREC6", "r8": "R8"}
ORDER_RUNS = runs("docnade", "lstm_lm", "ctx_docnade", "ctx_docnadee")
R8_RUNS = runs(
    "fusion", "encoder", "docnade", "idocnade", "deepdne", "docnadee", "skipgram", "ppmi_svd", "rbm", "rsm",
    "dbn", "ae", "stacked_ae", "tfidf",
)  # fmt: skip
TABLES: dict[str, dict[str, Table]] = {
    "routing": {
        "accuracy": grid("accuracy", INTENTS, ROUTING_RUNS, ROUTING_LEADS),
        "few": headline(
            "Routing",
            "accuracy on banking77, five labels a class",
            "accuracy",
            "banking77_5_tuned",
            "banking77_5_regression",
            "logistic regression on MiniLM",
        ),
        "all": headline(
            "Routing",
            "accuracy on banking77, all labels",
            "accuracy",
            "banking77_all_ensemble",
            "banking77_all_regression",
            "logistic regression on MiniLM",
        ),
    },
    "search": {
        "ndcg": grid(
            "ndcg_at_10",
            COLLECTIONS,
            {
                "hybrid": "`hybrid`",
                "bm25": "BM25",
                "minilm": "MiniLM",
                "granite": "granite",
                "rrf": "rank fusion",
            },
            {
                f"The lead over {title}": ("hybrid", run)
                for run, title in (("bm25", "BM25"), ("granite", "granite"), ("rrf", "rank fusion"))
            },
        ),
        "options": grid(
            "ndcg_at_10",
            COLLECTIONS,
            {"fixed": "`hybrid` with fixed weights"},
            {"What chosen weights add": ("hybrid", "fixed"), "What an LSA view adds": ("lsa_view", "fixed")},
        ),
        "headline": headline(
            "Search",
            "nDCG at 10 on Cranfield",
            "ndcg_at_10",
            "cranfield_hybrid",
            "cranfield_granite",
            "the granite encoder alone",
        ),
    },
    "topics": {
        **{
            metric: grid(f"topic_{metric}", THEMES, TOPIC_RUNS, TOPIC_LEADS)
            for metric in ("nmi", "completion", "quality")
        },
        "headline": headline(
            "Topics",
            "agreement with banking77's labels (NMI)",
            "topic_nmi",
            "banking77_topics",
            "banking77_bertopic",
            "BERTopic",
        ),
    },
    "field": {
        "retrieval": grid(
            "ir_precision",
            FIELD,
            runs("ngrams", "encoder", "docnade", "fusion", "adapted", "student"),
            {
                "`adapted` less `encoder`": ("adapted", "encoder"),
                "`adapted` less `docnade`": ("adapted", "docnade"),
                "What DocNADE adds to `fusion`": ("fusion", "no_docnade"),
            },
        ),
    },
    "queries": {
        "scores": scores(
            ("ndcg_at_10", "recall_at_10", "mrr"),
            runs("bm25", "ngrams", "tfidf", "lsa", "replicated_siamese"),
        ),
    },
    "density": {
        "vectors": vectors,
        "news": scores(("perplexity",), runs("unigram", "rsm", "vae", "docnade"), "news_"),
        "claim": claim(
            ("20 Newsgroups", "news_docnade", "news_rsm", "perplexity"),
            ("20 Newsgroups", "news_docnade", "news_rsm", "ir_precision"),
            ("20 Newsgroups", "news_docnade", "news_lda", "ir_precision"),
        ),
    },
    "pretraining": {
        "accuracy": lambda results: [
            ["Accuracy", "R8, 1% of the labels", "R8, all", "MNIST, 1%", "MNIST, all"],
            *(
                [
                    title,
                    *(
                        f"{results.score(f'{data}_{start}_{share}', 'accuracy')}"
                        for data in ("r8", "mnist")
                        for share in (1, 100)
                    ),
                ]
                for start, title in ({"scratch": "from scratch"} | dict(runs(*STACKS))).items()
            ),
        ],
        "few": pretraining(1),
        "all": pretraining(100),
    },
    "order": {
        "perplexity": grid("perplexity", ORDERED, ORDER_RUNS),
        "retrieval": grid("ir_precision", ORDERED, ORDER_RUNS),
        "directions": claim(
            *(
                ("TREC6, in order", "trec6_idocnade", "trec6_docnade", metric)
                for metric in ("ir_precision", "f1_macro")
            )
        ),
    },
    "sentences": {
        "sick": scores(
            ("pearson",),
            {
                "sentences": "MiniLM, by cosine",
                "siamese_from_seq2seq": "`siamese_lstm`, started from `seq2seq`",
                "siamese": "`siamese_lstm`, started from GloVe",
                "docnade": "`docnade`, by cosine",
                "tfidf": "`tfidf`, by cosine",
                "glove": "GloVe, by cosine",
            },
            "sick_",
        ),
        "sentiment": scores(
            ("accuracy",),
            {
                "recursive": "`recursive`, a Tree-LSTM",
                "tfidf": "a probe on `tfidf`",
                "glove": "a probe on GloVe",
            },
            "sst5_",
        ),
    },
    "trends": {
        "perplexity": scores(("perplexity",), runs("unigram", "rsm", "rnn_rsm")),
        "dating": lambda results: [
            ["Dated by", "Mean error in years"],
            ["`rnn_rsm`", f"{results.score('rnn_rsm', 'date_error')}"],
            ["always the median slice", f"{results.score('rnn_rsm', 'date_error_of_median').value:.1f}"],
        ],
    },
    "paper": {table.__name__: table for table in (paper.defaults, paper.tuned, paper.recipe, paper.tfidf)},
    "variants": {variant: on_short_texts(variant) for variant in ("idocnade", "docnadee", "deepdne")},
    "r8": {
        "scores": scores(("ir_precision", "f1_macro"), R8_RUNS),
        "depth": claim(
            *(
                ("R8", deep, shallow, "ir_precision")
                for deep, shallow in (("deepdne", "docnade"), ("dbn", "rbm"), ("stacked_ae", "ae"))
            )
        ),
    },
}
