PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: install demo test lint bench pins reference

install: .venv/.installed

demo: install
	$(BIN)/tightknit demo

test: .venv/.developing
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.developing
	$(BIN)/python -m benchmarks $(ONLY)

reference: install
	$(BIN)/python docs/make_reference.py

# Needs uv, which resolves for every supported Python at once.
pins:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		pyproject.toml --output-file constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	@touch $@

.venv/.developing: .venv/.installed
	$(PIP) --editable '.[test,lint]'
	@touch $@

-include deploy/*.mk
