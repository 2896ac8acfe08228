PYTHON ?= python3
BIN := .venv/bin
INSTALL ?= $(BIN)/pip install --quiet --no-compile
READY := .venv/.installed
DEMO_READY := .venv/.installed-for-demo

.PHONY: demo check test lint docs bench

demo: $(DEMO_READY)
	$(BIN)/ramet demo "$$(mktemp -d "$${TMPDIR:-/tmp}/ramet-demo-XXXXXX")"

check: lint
	$(MAKE) test ARGS=@tests/quick.txt

test: $(READY)
	$(BIN)/pytest -q -n 4 --dist loadgroup $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(READY)
	$(BIN)/python docs/generator/generate.py

bench: $(READY)
	$(BIN)/python -m benchmarks.speed $(ARGS)

$(READY): EXTRA := dev
$(DEMO_READY): EXTRA := embedded
$(READY) $(DEMO_READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --constraint constraints.txt --editable '.[$(EXTRA)]'
	touch $@
