PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/installed
	rm -f build/demo.html
	$(BIN)/butfor demo --report build/demo.html

test: .venv/with-test
	$(BIN)/pytest -n auto

lint: .venv/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --yes @biomejs/biome@2.6.12 check --error-on-warnings

bench: .venv/with-bench
	$(BIN)/python benchmarks/speed.py $(FEATURES)

# Installs the project with the named extra.
.venv/with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv
