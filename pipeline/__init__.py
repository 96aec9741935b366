"""The command line, the Prefect flow, MLflow publishing and the report."""
