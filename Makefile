# Each target installs what it needs into .venv. Only Python 3.11 or later and make are needed.
PYTHON ?= python3
BIN := .venv/bin
LOWEST := .local/lowest
LOWEST_PYTHON := NUMBA_CACHE_DIR=$(abspath $(LOWEST))/kernels $(LOWEST)/bin/python
# MEANING=1 turns on search by meaning, for run, stack and up.
MODEL := $(if $(filter-out 0,$(MEANING)),meaning)
PROFILE := $(if $(MODEL),COMPOSE_PROFILES=meaning)

.PHONY: run test lowest lint stack up chaos bench papers

run: .venv/demo $(MODEL:%=.venv/%) ## Index the sample photos (or IMAGES=folder), show a search and serve the page
	$(BIN)/python -m sightword_api.demo $(MODEL:%=--%) $${IMAGES:+"$$IMAGES"}

test: .venv/dev ## Every test, with real Redis, MinIO and (if it is on PATH) Chromium
	$(BIN)/python -m sightword.backends.precompile # compile once, not in every test process
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

lowest: ## The tests on the lowest versions that pyproject.toml allows
	$(PYTHON) -m venv --clear $(LOWEST)
	$(PYTHON) -m tools.floors > $(LOWEST)/floors.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/floors.txt --editable ".[dev]"
	$(LOWEST_PYTHON) -m sightword.backends.precompile
	$(LOWEST_PYTHON) -m pytest -n auto --maxprocesses 4 --dist loadfile -m "not deployment" $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

stack: .venv/stack $(MODEL:%=.venv/%) ## The services as local processes, with Redis and MinIO
	$(PROFILE) exec $(BIN)/python -m tools.stack $(ARGS)

up: ## The services under Docker Compose
	$(PROFILE) $(PYTHON) -m tools.up $(ARGS)

chaos: .venv/dev ## Kill and pause every service under load, then account for every write
	$(BIN)/python -m tools.chaos $(ARGS)

bench: .venv/dev .venv/peers .local/0.1.0 .local/0.2.0 ## Measure docs/benchmarks.md anew, or the tables named in ARGS
	$(BIN)/python -m benchmarks $(ARGS)

.local/0.1.0: COMMIT := 2658273
.local/0.2.0: COMMIT := 79d48f1
.local/0.1.0 .local/0.2.0:
	mkdir -p $@
	git archive $(COMMIT) | tar -x -C $@

papers: .venv/dev ## Regenerate docs/papers.md
	$(BIN)/python -m benchmarks.papers

$(BIN)/python:
	@if [ "$$(uname -sm)" = "Darwin x86_64" ] || [ -e /etc/alpine-release ]; then \
	  echo "Sightword's libraries have no wheels for Intel Macs or Alpine. Use Docker: make up"; exit 1; fi
	$(PYTHON) -m venv .venv

# A stamp for each of the project's extras.
.venv/%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[$*]"
	$(BIN)/python -m compileall -q shared services
	touch $@
