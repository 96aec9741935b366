PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export DO_NOT_TRACK := 1

.PHONY: run test test-all bench lint lock

run: .venv/.installed
	.venv/bin/dvc repro

test: lint
	.venv/bin/pytest -n 2 --dist worksteal -rs -m "not thorough"

test-all: lint
	.venv/bin/pytest -n 2 --dist worksteal -rs

bench: .venv/.installed
	.venv/bin/pip install --quiet tomotopy==0.14.0
	.venv/bin/python -m benchmarks.speed

lint: .venv/.installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

.venv/.installed: requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --no-deps $(PIP_FLAGS) --requirement requirements.lock
	.venv/bin/pip install --quiet --no-deps --editable .
	touch $@

# Pins what is installed now. A local version suffix (+cpu) is dropped, so that the lock suits any machine.
lock:
	.venv/bin/pip freeze --all --exclude-editable --exclude tomotopy | sed 's/+cpu$$//' > requirements.lock
