"""A model that another one trains as a part of itself, and names in its options."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainSerializer

from reprlab import user_code
from reprlab.data.corpus import TrainingData
from reprlab.data.schema import Schema
from reprlab.errors import InputError
from reprlab.models import registry
from reprlab.models.base import Context, Model
from reprlab.models.building import train_model
from reprlab.models.capabilities import EncodesNewText
from reprlab.options import Options


def _checked_view(view: Any) -> Any:
    """Check a `view`. Return a trained model as it is, and any other as its name with every option."""
    if isinstance(view, Model):
        view.require(EncodesNewText)
        return view
    entry = dict(view) if isinstance(view, Mapping) else {"model": view}
    if not isinstance(name := entry.pop("model", None), str):
        raise ValueError("a view is a model's name, or an entry such as {model: docnade, hidden: 100}")
    if entry.get("trained") is True:  # how a saved fusion lists its views
        return {"model": name, **entry}
    if user_code.is_reference(name):  # checking it would run it, and this may be a stranger's saved model
        return {"model": name, **entry}
    preset = registry.find(name)
    options, model = preset.options(entry, name), preset.model
    if not issubclass(model, EncodesNewText) or model.supervised or model.needs:
        raise ValueError(f"{name} cannot be a view, which must learn from text alone and encode new text")
    if any(parent.required for parent in model.parents(options).values()):
        raise ValueError(f"{name} builds on another run. Train it first, and name it as init_from or prior")
    return {"model": name, **options.model_dump(mode="json")}


def view_entry(view: Any) -> dict[str, Any]:
    """Return a `view` as it is written in saved options. A trained model is only named."""
    return {"model": view.name, "trained": True} if isinstance(view, Model) else view


View = Annotated[Any, BeforeValidator(_checked_view), PlainSerializer(view_entry)]


def models_inside(views: Iterable[Any]) -> list[tuple[str, Options]]:
    """Return the name and options of each model that training these `views` trains."""
    untrained = [dict(view) for view in views if isinstance(view, Mapping) and "trained" not in view]
    named = [(name := view.pop("model"), registry.find(name).options(view, name)) for view in untrained]
    nested = [inner for name, options in named for inner in registry.find(name).model.inner_models(options)]
    return [*named, *nested]


def trained_view(view: Any, name: str, schema: Schema, data: TrainingData, context: Context) -> Model:
    """Return a `view` as a trained model. Its checkpoints go under `name`."""
    if isinstance(view, Model):
        return view
    if "trained" in view:
        raise InputError(f"views: {view['model']} was given as a trained model. Pass it again.")
    preset = registry.find(view["model"])
    options = preset.options({key: value for key, value in view.items() if key != "model"}, preset.name)
    view_context = Context(context.seed, checkpoints=context.checkpoints and context.checkpoints / name)
    return train_model(preset, options, schema, data, view_context)
