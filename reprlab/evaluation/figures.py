"""The figures that can rank runs."""

from dataclasses import dataclass

from reprlab.errors import InputError, suggest
from reprlab.evaluation.assessment import Measure


@dataclass(frozen=True)
class Figure:
    title: str
    measure: Measure
    # 1 where higher is better, and -1 where lower is.
    sign: int = 1
    digits: int = 3
    # Shown in tables.
    headline: bool = True


FIGURES = {
    "pearson": Figure("Pearson", "pairs"),
    "date_error": Figure("Date error", "dating", -1, 2),
    "ir_precision": Figure("Retrieval", "retrieval"),
    "f1_macro": Figure("Macro F1", "classification"),
    "accuracy": Figure("Accuracy", "classification"),
    "nmi": Figure("NMI", "clustering"),
    "perplexity": Figure("Perplexity", "likelihood", -1, 1),
    "nll": Figure("NLL", "likelihood", -1, 2),
    "npmi": Figure("NPMI", "coherence"),
    "purity": Figure("Purity", "clustering", headline=False),
    "spearman": Figure("Spearman", "pairs", headline=False),
    "mse": Figure("MSE", "pairs", -1, headline=False),
    "c_v": Figure("C_v", "coherence", headline=False),
    "topic_diversity": Figure("Topic diversity", "coherence", headline=False),
    "wordsim353": Figure("WordSim-353", "words", headline=False),
    "simlex999": Figure("SimLex-999", "words", headline=False),
    "analogy": Figure("Analogies", "words", headline=False),
}
_PER_LABEL_COLUMN = ("ir_precision", "f1_macro", "accuracy", "nmi", "purity")


def base_name(metric: str) -> str:
    """Without the label column that ends a name such as `accuracy_topic`."""
    return next((name for name in _PER_LABEL_COLUMN if metric.startswith(f"{name}_")), metric)


def figure(metric: str) -> Figure:
    if base_name(metric) not in FIGURES:
        raise InputError(f"no figure called {metric!r} ranks runs. {suggest(metric, FIGURES)}")
    return FIGURES[base_name(metric)]


def checked_metric(metric: str) -> str:
    figure(metric)
    return metric


def written(metric: str, value: float | None) -> str:
    digits = FIGURES.get(base_name(metric), FIGURES["ir_precision"]).digits
    return "" if value is None else f"{value:.{digits}f}"
