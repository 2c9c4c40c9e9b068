PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= dev,somata
BIN := $(VENV)/bin
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: serve install test test-slow lint

serve: install
	$(BIN)/venmorph serve $(ARGS)

install: $(VENV)/.installed

test: $(VENV)/.installed-$(EXTRAS)
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: $(VENV)/.installed-dev,somata,train
	$(PYTEST) -m slow $(ARGS)

lint: $(VENV)/.installed-dev,somata,train
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
