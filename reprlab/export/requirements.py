"""The libraries that loading, encoding and searching import, in an export and in an MLflow model."""

REQUIREMENTS = (
    "diskcache", "filelock", "numpy", "openpyxl", "pandas", "pyarrow", "pydantic", "python-dateutil", "regex",
    "safetensors", "scipy", "tenacity", "tqdm", "xlsxwriter",
)  # fmt: skip
