"""Several views of a text side by side, for a router that weighs each by its out-of-fold predictions."""

from dataclasses import asdict
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array, hstack, issparse

from reprlab.data.corpus import TrainingData
from reprlab.errors import InputError
from reprlab.metrics.retrieval import unit_rows
from reprlab.models.base import Context, Model
from reprlab.models.capabilities import JoinsViews, Span
from reprlab.models.derived.base import fit_standard_form, standard_form, under, vectors_of
from reprlab.models.derived.fusion import OfViews
from reprlab.models.derived.views import View, models_inside, view_entry
from reprlab.models.registry import register
from reprlab.models.traits import Traits
from reprlab.options import Options

# Each feature costs a weight for every class.
FEATURES = 20_000
WORDS = {"model": "ngrams", "characters": 0, "marks": True, "features": FEATURES}
CHARACTERS = {"model": "ngrams", "words": 0, "features": FEATURES}


class EnsembleOptions(Options):
    """The options of `ensemble`."""

    # A name for each view, and its model as for `fusion`. Runs that init_from and prior name come last.
    views: Annotated[dict[str, View], Field(max_length=16, validate_default=True)] = {
        "encoder": {"model": "sentence_encoder"},
        "words": WORDS,
        "characters": CHARACTERS,
    }


@register("ensemble")
class Ensemble(OfViews, JoinsViews):
    """Its vectors are those of its views, each at unit length. A sparse view stays whole."""

    options: EnsembleOptions
    traits = Traits(only_routes=True, sparse=True, tier=2)

    @classmethod
    def upgraded_options(cls, options: dict[str, Any]) -> dict[str, Any]:
        """Mark every view as trained. Checking its options would import its class, and perhaps torch."""
        return options | {
            "views": {name: {**view, "trained": True} for name, view in options["views"].items()}
        }

    @classmethod
    def inner_models(cls, options: EnsembleOptions) -> list[tuple[str, Options]]:
        return models_inside(options.views.values())

    @property
    def spans(self) -> list[Span]:
        return [Span(**span) for span in self.metadata["spans"]]

    def fit(self, data: TrainingData, context: Context) -> None:
        named = self.options.views
        if not (views := self.trained_views(named.values(), data, context)):
            raise InputError("ensemble: it needs at least one view.")
        listed = {"views": {name: view_entry(view) for name, view in named.items()}}
        self.options = self.options.model_copy(update=self.upgraded_options(listed))
        names = [*named, *(parent.name for parent in (context.init_from, context.prior) if parent)]
        self.metadata["spans"] = []
        for name, view in zip(names, views, strict=True):
            vectors = vectors_of(view, data.train, self.schema)
            key = self.add_view(view, name, vectors.shape[1], is_sparse=issparse(vectors))
            if not issparse(vectors):
                self.arrays[f"{key}.centre"] = fit_standard_form(vectors, context.seed)["centre"]

    def add_view(self, view: Model, name: str, width: int, **facts: Any) -> str:
        """Put a `view` after the others, with these `facts` of its span. Return its key among the parts."""
        taken = [span.name for span in self.spans]
        name += f" {len(taken) + 1}" * (name in taken)
        span = Span(name, sum(span.width for span in self.spans), width, **facts)
        self.parts[key := f"{len(self.parts):02}"] = view
        self.metadata["spans"].append(asdict(span) | {"classes": list(span.classes)})
        return key

    def document_vectors(self, items: list[Any]) -> np.ndarray | csr_array:
        blocks = [
            rows
            if span.classes
            else unit_rows(rows)
            if span.is_sparse
            else standard_form(rows, under(key, self.arrays))
            for key, span, rows in zip(self.parts, self.spans, items, strict=True)
        ]
        return (
            hstack(list(map(csr_array, blocks)), "csr") if any(map(issparse, blocks)) else np.hstack(blocks)
        )


def main_view(model: Model) -> Model:
    """Return the first view of an ensemble, also under a router, or any other `model` itself.

    The views' vectors side by side serve only a router, which weighs them.
    """
    ensemble = model.parts.get("parent", model)
    return ensemble.parts["00"] if isinstance(ensemble, Ensemble) else model
