"""Several views of a text, joined: outside knowledge beside what the corpus teaches."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from reprlab.data.corpus import Split, TrainingData
from reprlab.errors import InputError
from reprlab.models.base import Context, Model, Parent
from reprlab.models.capabilities import EncodesNewText, Freezable
from reprlab.models.derived.base import SPARSE_WIDTH, fit_standard_form, standard_form, under, vectors_of
from reprlab.models.derived.views import View, models_inside, trained_view, view_entry
from reprlab.models.derived.weighing import choose_shares
from reprlab.models.registry import register
from reprlab.models.traits import Traits
from reprlab.options import Options

DEFAULT_VIEWS = ["sentence_encoder", "ngrams", {"model": "docnade", "validate_every": 10}]


class FusionOptions(Options):
    """The options of `fusion`."""

    # Each is a model's name, an entry such as {model: docnade, hidden: 100} or, in Python, a trained model.
    # Runs that init_from and prior name are added as the last views.
    views: Annotated[list[View], Field(max_length=16, validate_default=True)] = DEFAULT_VIEWS
    # Each view's share of a cosine. With null they are chosen on validation, or equal if it has no labels.
    weights: list[NonNegativeFloat] | None = None
    # A sparse view is reduced to this many principal axes.
    sparse_width: Annotated[PositiveInt, Field(le=4096)] = SPARSE_WIDTH

    @model_validator(mode="after")
    def _weights_are_usable(self) -> Self:
        if self.weights is not None and not any(self.weights):
            raise ValueError("weights needs a number above 0")
        return self


class OfViews(Model):
    """A model whose parts are its views: those that its options name, and then any parents."""

    @classmethod
    def parents(cls, options: Any) -> Mapping[str, Parent]:
        return {"init_from": Parent(EncodesNewText), "prior": Parent(EncodesNewText)}

    def trained_views(self, named: Iterable[Any], data: TrainingData, context: Context) -> list[Model]:
        """Return the `named` views as trained models, followed by the parents."""
        views = [
            trained_view(view, f"view{place}", self.schema, data, context) for place, view in enumerate(named)
        ]
        views += filter(None, (context.init_from, context.prior))
        return [view.as_view() if isinstance(view, Freezable) else view for view in views]

    def view_split(self, split: Split) -> list[Any]:
        return [vectors_of(view, split, self.schema) for view in self.parts.values()]

    def view_inputs(self, inputs: Any) -> list[Any]:
        texts = self.schema.texts(inputs)
        return [view.encode_inputs(texts) for view in self.parts.values()]

    def knows_a_word_of(self, text: str) -> bool:
        return any(view.knows_a_word_of(text) for view in self.parts.values())


@register("fusion")
class Fusion(OfViews):
    """Centres each view's vectors, brings them to unit length, weighs them and joins them."""

    options: FusionOptions
    traits = Traits(selects_on_labels=True, shares_vectors=True, tier=2)

    @classmethod
    def upgraded_options(cls, options: dict[str, Any]) -> dict[str, Any]:
        """Mark every view as trained. Checking its options would import its class, and perhaps torch."""
        return options | {"views": [{**view, "trained": True} for view in options["views"]]}

    @classmethod
    def inner_models(cls, options: FusionOptions) -> list[tuple[str, Options]]:
        return models_inside(options.views)

    def fit(self, data: TrainingData, context: Context) -> None:
        views = self.trained_views(self.options.views, data, context)
        listed = {"views": list(map(view_entry, self.options.views))}
        self.options = self.options.model_copy(update=self.upgraded_options(listed))
        if not views or len(self.options.weights or views) != len(views):
            raise InputError(
                f"fusion: there are {len(views)} views, and it needs one weight for each, or null."
            )
        forms, train, validation = [], [], []
        for view in views:
            vectors = vectors_of(view, data.train, self.schema)
            forms.append(fit_standard_form(vectors, context.seed, self.options.sparse_width))
            train.append(standard_form(vectors, forms[-1]))
            validation.append(standard_form(vectors_of(view, data.validation, self.schema), forms[-1]))
        shares = np.array(self.options.weights or [1] * len(views), np.float32)
        if self.options.weights is None and (chosen := choose_shares(train, validation, data, context.seed)):
            shares, self.metadata["selection"] = chosen
        shares /= shares.sum()
        self.metadata["views"] = [
            {"model": view.name, "share": round(float(share), 4)}
            for view, share in zip(views, shares, strict=True)
        ]
        if "selection" in self.metadata:
            self.metadata["selection"]["chosen"] = self.metadata["views"]
        for place in np.flatnonzero(shares):  # a view without a share is not kept
            self.parts[name := f"{place:02}"] = views[place]
            self.arrays |= {f"{name}.{key}": array for key, array in forms[place].items()}
            self.arrays[f"{name}.scale"] = np.sqrt(shares[place : place + 1])

    def chosen_options(self) -> dict[str, Any]:
        return {} if self.options.weights else {"weights": [view["share"] for view in self.metadata["views"]]}

    def document_vectors(self, items: list[Any]) -> np.ndarray:
        forms = (under(name, self.arrays) for name in self.parts)
        return np.hstack(
            [form["scale"] * standard_form(rows, form) for rows, form in zip(items, forms, strict=True)]
        )
