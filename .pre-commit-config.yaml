# The tools come from .venv, so that the hooks and `make test` agree. Install with `pre-commit install`.
repos:
  - repo: local
    hooks:
      - {id: ruff, name: ruff, entry: .venv/bin/ruff check --fix, language: system, types: [python]}
      - {id: format, name: ruff format, entry: .venv/bin/ruff format, language: system, types: [python]}
      - {id: mypy, name: mypy, entry: .venv/bin/mypy, language: system, types: [python], pass_filenames: false}
      - {id: imports, name: import-linter, entry: .venv/bin/lint-imports, language: system, types: [python], pass_filenames: false}
