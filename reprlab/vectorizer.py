"""Any model as a scikit-learn transformer."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from reprlab.data.build import corpus_from_texts
from reprlab.data.corpus_options import CorpusOptions
from reprlab.data.schema import as_texts
from reprlab.errors import InputError
from reprlab.fitting import fit
from reprlab.loading import load
from reprlab.models import registry
from reprlab.models.base import Model


class Vectorizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Texts to vectors.

    `model` is a name, which `fit` trains, or a trained model or its folder, which is used as it is. The other
    keywords are the model's options and a corpus's, such as `hidden` and `vocabulary_size`. Each is a
    parameter that a search can set.
    """

    def __init__(self, model: str | Path | Model = "docnade", *, seed: int = 0, **options: Any) -> None:
        self.model, self.seed, self._options = model, seed, options

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"model": self.model, "seed": self.seed, **self._options}

    def set_params(self, **params: Any) -> Self:
        self.model, self.seed = params.pop("model", self.model), params.pop("seed", self.seed)
        self._options = self._options | params
        return self

    def fit(self, X: Any, y: Any = None) -> Self:
        """`y` reaches only a supervised model."""
        if isinstance(self.model, str) and (
            self.model in registry.modules() or not Path(self.model).is_dir()
        ):
            self.model_ = self._train(self.model, as_texts(X), y)
        elif self._options:
            raise InputError(f"A trained model is used as it is, so it takes no {', '.join(self._options)}.")
        else:
            self.model_ = self.model if isinstance(self.model, Model) else load(self.model)
        self._n_features_out = self.model_.encode([""]).shape[1]
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.encode(X)

    def _train(self, name: str, texts: list[str], y: Any) -> Model:
        labels = list(y) if y is not None and registry.find(name).model.supervised else None
        if labels is not None and len(labels) != len(texts):
            raise InputError(f"There are {len(texts)} texts, but {len(labels)} labels.")
        reading = {key: value for key, value in self._options.items() if key in CorpusOptions.model_fields}
        # The caller holds out her own data, so all of this is for training unless she asks otherwise.
        corpus = corpus_from_texts(texts, labels, **{"validation_size": 0, "test_size": 0} | reading)
        options = {key: value for key, value in self._options.items() if key not in reading}
        return fit(name, corpus, seed=self.seed, **options)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags
