PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export DO_NOT_TRACK := 1
# pip resolves what this machine needs, at the lock's versions. Modules are compiled when they are first used.
INSTALL := .venv/bin/pip install --quiet --no-compile --constraint requirements.lock
# Many container images set this. With nothing compiled, every stage would compile its libraries anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test drills bench lint lock

run: .venv/.installed
	.venv/bin/reprlab repro

test: lint
	.venv/bin/pytest -n 2 --dist worksteal -rs -m "not drill"

drills: .venv/.installed-dev
	.venv/bin/pytest -n 2 --dist worksteal -rs -m drill

bench: .venv/.installed
	$(INSTALL) --editable '.[bench]'
	.venv/bin/python -m benchmarks.speed

lint: .venv/.installed-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

.venv/bin/pip:
	@$(PYTHON) .ci/check_platform.py
	$(PYTHON) -m venv .venv
	$(INSTALL) --upgrade pip

.venv/.installed: requirements.lock pyproject.toml | .venv/bin/pip
	$(INSTALL) --editable .
	touch $@

.venv/.installed-dev: requirements.lock pyproject.toml | .venv/bin/pip
	$(INSTALL) --editable '.[dev]'
	touch .venv/.installed $@

# Pins what is installed now. A local version suffix (+cpu) is dropped, so that the lock suits any machine.
lock: .venv/.installed-dev
	.venv/bin/pip freeze --all --exclude-editable | sed 's/+cpu$$//' > requirements.lock
