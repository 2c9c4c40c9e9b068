PYTHON ?= python3
VENV ?= .venv
# Add ",train" for PyTorch (several GB) and the tests that need it.
EXTRAS ?= dev,somata
BIN := $(VENV)/bin

.PHONY: serve install test lint

serve: install
	$(BIN)/venmorph serve $(ARGS)

install: $(VENV)/.installed

test: $(VENV)/.installed-$(EXTRAS)
	$(BIN)/pytest $(ARGS)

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
