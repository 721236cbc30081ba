# Each target installs what it needs into .venv. Only Python 3.11 or later and make are needed.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint stack up chaos bench papers

run: .venv/demo ## Index the sample photos (or IMAGES=folder), show a search and serve the page
	$(BIN)/python -m sightword_api.demo $${IMAGES:+"$$IMAGES"}

test: .venv/dev ## Every test, with real Redis, MinIO and (if it is on PATH) Chromium
	$(BIN)/python -m sightword.backends.precompile # compile once, not in every test process
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

stack: .venv/stack ## The four services as local processes, with Redis and MinIO
	exec $(BIN)/python -m tools.stack $(ARGS)

up: ## The four services under Docker Compose
	$(PYTHON) -m tools.up $(ARGS)

chaos: .venv/dev ## Kill and pause every service under load, then account for every write
	$(BIN)/python -m tools.chaos $(ARGS)

bench: .venv/dev .venv/peers ## Beside the peers, and up to a million pictures
	$(BIN)/python -m benchmarks.peers
	$(BIN)/python -m benchmarks.scale

papers: .venv/dev ## Regenerate docs/papers.md
	$(BIN)/python -m benchmarks.papers

$(BIN)/python:
	$(PYTHON) -m venv .venv

# A stamp for each of the project's extras.
.venv/%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[$*]"
	$(BIN)/python -m compileall -q shared services
	touch $@
