"""Unsupervised representation learning on text, under one protocol.

Names load on first use, so that importing the package costs neither torch nor scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reprlab.errors import InputError, TrainingError

if TYPE_CHECKING:
    from reprlab.data.build import read_corpus
    from reprlab.data.corpus import Corpus
    from reprlab.evaluation import evaluate
    from reprlab.evaluation.leaderboard import compare
    from reprlab.fitting import fit
    from reprlab.loading import load
    from reprlab.models.base import Model
    from reprlab.search.index import Index
    from reprlab.topics.report import theme_report
    from reprlab.vectorizer import Vectorizer

__all__ = [
    "Corpus", "Index", "InputError", "Model", "TrainingError", "Vectorizer", "compare", "evaluate", "fit",
    "load", "read_corpus", "theme_report",
]  # fmt: skip

_MODULES = {
    "Corpus": "data.corpus",
    "Index": "search.index",
    "Model": "models.base",
    "Vectorizer": "vectorizer",
    "compare": "evaluation.leaderboard",
    "evaluate": "evaluation",
    "fit": "fitting",
    "load": "loading",
    "read_corpus": "data.build",
    "theme_report": "topics.report",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'reprlab' has no attribute {name!r}")
    return getattr(import_module(f"reprlab.{_MODULES[name]}"), name)
