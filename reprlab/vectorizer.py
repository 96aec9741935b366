"""Any model as a scikit-learn transformer."""

from collections.abc import Iterator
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
from reprlab.models.building import PARENT_KEYS
from reprlab.models.capabilities import NamedFeatures


class Vectorizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Texts to vectors.

    `model` is a name, which `fit` trains, or a trained model or its folder, which is used as it is. The other
    keywords are the model's options and a corpus's, such as `hidden` and `vocabulary_size`. Each is a
    parameter that a search can set. `init_from` or `prior` may be a model's name, which is trained first.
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
        """Train on the texts `X`, or open the trained model. `y` reaches only a model that uses labels."""
        options = dict(self._options)
        if isinstance(self.model, str) and (
            self.model in registry.modules() or not Path(self.model).is_dir()
        ):
            self.model_ = self._train(self.model, as_texts(X), y)
        elif unused := set(options) - {"trust_code", "tokenizer"}:
            raise InputError(f"A trained model is used as it is, so it takes no {', '.join(sorted(unused))}.")
        else:
            self.model_ = self.model if isinstance(self.model, Model) else load(self.model, **options)
        self._n_features_out = self.model_.encode([""]).shape[1]
        return self

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        """Train on the texts `X` and return their vectors. `X` may be a generator."""
        texts = as_texts(X) if isinstance(X, Iterator) else X
        return self.fit(texts, y).transform(texts)

    def transform(self, X: Any) -> Any:
        """Return a row for each text in `X`: a float32 array, or for `ngrams` a sparse matrix."""
        check_is_fitted(self)
        return self.model_.encode_inputs(X) if self.model_.traits.sparse else self.model_.encode(X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the columns' names: the words or n-grams that they stand for, or else numbered ones."""
        check_is_fitted(self)
        names = self.model_.feature_names() if isinstance(self.model_, NamedFeatures) else None
        return super().get_feature_names_out() if names is None else np.array(names, object)

    def _train(self, name: str, texts: list[str], y: Any) -> Model:
        kind = registry.find(name).model
        labels = list(y) if y is not None and (kind.supervised or kind.traits.selects_on_labels) else None
        if labels is not None and len(labels) != len(texts):
            raise InputError(f"There are {len(texts)} texts, but {len(labels)} labels.")
        reading = {key: value for key, value in self._options.items() if key in CorpusOptions.model_fields}
        # The caller holds out data, so all of this is for training unless the options say otherwise.
        corpus = corpus_from_texts(texts, labels, **{"validation_size": 0, "test_size": 0} | reading)
        options = {key: value for key, value in self._options.items() if key not in reading}
        for key in set(PARENT_KEYS) & set(options):
            parent = options[key]
            if isinstance(parent, str) and parent in registry.modules():
                options[key] = fit(parent, corpus, seed=self.seed)
        return fit(name, corpus, seed=self.seed, **options)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags
