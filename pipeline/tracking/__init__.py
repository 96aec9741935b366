"""MLflow: the store, publishing, the served model and promotion."""

from reprlab.moved import forward

forward(__name__, "pipeline.tracking.stores")
