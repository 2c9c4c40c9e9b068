PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= dev,somata
BIN := $(VENV)/bin
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: serve install test test-slow lint lock networks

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

# The versions that the image installs.
lock: $(VENV)/.installed-$(EXTRAS)
	$(BIN)/uv pip compile pyproject.toml --python-version 3.11 --python-platform linux \
	  --no-header --no-annotate --quiet --output-file requirements.lock $(ARGS)

# Short runs that compare widths and seeds.
networks: $(VENV)/.installed-dev,somata,train
	mkdir -p build/networks
	for width in 0.0625 0.125 0.25; do for seed in 1 2; do \
	  $(BIN)/python -m venmorph.training.shipped_network "build/networks/Width $$width, seed $$seed.onnx" \
	    --width $$width --seed $$seed --cells 1500 --epochs 1; done; done

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
