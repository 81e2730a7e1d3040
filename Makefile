# Any Python from 3.11 on will do; name another with `make PYTHON=...`.
NEW_ENOUGH = -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
PYTHON ?= $(shell for p in python3 python3.13 python3.12 python3.11; do $$p $(NEW_ENOUGH) && echo $$p && break; done)
PORT ?= 9092
BIN = .venv/bin

.PHONY: install demo broker test lint

install: .venv/installed

demo: .venv/installed
	$(BIN)/streamtm demo

broker: .venv/installed
	@scripts/install-tools.sh broker
	@exec $(BIN)/python scripts/broker/local.py --port $(PORT)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

test: lint
	scripts/install-tools.sh
	PATH="$(CURDIR)/.tools/prometheus/bin:$(CURDIR)/.tools/compose/bin:$$PATH" $(BIN)/python -m tests.run

$(BIN)/python:
	@test -n "$(PYTHON)" || { echo "streamtm needs Python 3.11 or later" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@ .venv/installed
