"""MLflow: the store, publishing, the served model and promotion."""
