PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: demo test lint

demo: $(READY)
	$(BIN)/ramet demo "$$(mktemp -d "$${TMPDIR:-/tmp}/ramet-demo-XXXXXX")"

test: $(READY)
	$(BIN)/pytest -q -n 4 --dist loadgroup $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
