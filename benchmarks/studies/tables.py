"""The tables of each study. A page shows one under the line `<!-- generated: STUDY TABLE -->`."""

from dataclasses import replace

from benchmarks.studies import paper
from benchmarks.studies.layouts import Contest, Rows, Table, Titles, claim, grid, runs, scores
from benchmarks.studies.results import Results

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


def corpora(*names: str) -> Titles:
    return {name: CORPORA[name] for name in names}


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
TOPIC_RIVALS = {"bertopic": "BERTopic", "lda": "LDA", "nmf": "NMF"}
REGRESSION = "logistic regression on MiniLM"
SEARCH_RIVALS = {"bm25": "BM25", "minilm": "MiniLM", "granite": "granite", "rrf": "rank fusion"}
FEW_LABELS = Contest(
    "accuracy",
    INTENTS,
    {f"5_{run}": title for run, title in runs("tuned", "encoders", "minilm").items()},
    {"5_regression": REGRESSION},
)
ALL_LABELS = Contest(
    "accuracy",
    INTENTS,
    {"all_ensemble": "`ensemble`", "all_minilm": "`minilm`"},
    {"all_regression": REGRESSION},
)
SEARCH = Contest("ndcg_at_10", COLLECTIONS, runs("hybrid"), SEARCH_RIVALS)
TOPICS = Contest("topic_nmi", THEMES, runs("topics"), TOPIC_RIVALS)
# The README's table: the study, the measure and the contest of each row.
HEADLINES = (
    ("routing", "accuracy with five labels a class", FEW_LABELS),
    ("routing", "accuracy with all labels", ALL_LABELS),
    ("search", "nDCG at 10", SEARCH),
    ("topics", "match with the labels (NMI)", TOPICS),
)
ORDERED = {"trec6": "TREC6", "r8": "R8"}
ORDER_RUNS = runs("docnade", "lstm_lm", "ctx_docnade", "ctx_docnadee")
R8_RUNS = runs(
    "fusion", "encoder", "docnade", "idocnade", "deepdne", "docnadee", "skipgram", "ppmi_svd", "rbm", "rsm",
    "dbn", "ae", "stacked_ae", "tfidf",
)  # fmt: skip
TABLES: dict[str, dict[str, Table]] = {
    "routing": {
        "few": FEW_LABELS,
        "tuning": grid("accuracy", INTENTS, {}, {"What fine-tuning adds": ("5_tuned", "5_encoders")}),
        "all": ALL_LABELS,
    },
    "search": {
        "ndcg": SEARCH,
        "options": grid(
            "ndcg_at_10",
            COLLECTIONS,
            {"fixed": "`hybrid` with fixed weights"},
            {"What chosen weights add": ("hybrid", "fixed"), "What an LSA view adds": ("lsa_view", "fixed")},
        ),
    },
    "topics": {
        metric: replace(TOPICS, metric=f"topic_{metric}") for metric in ("nmi", "completion", "quality")
    },
    "field": {
        "retrieval": Contest(
            "ir_precision", FIELD, runs("adapted", "fusion", "student"), runs("encoder", "docnade", "ngrams")
        ),
        "parts": grid(
            "ir_precision",
            FIELD,
            {},
            {
                "What DocNADE adds to `fusion`": ("fusion", "no_docnade"),
                "`student` minus `adapted`": ("student", "adapted"),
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
