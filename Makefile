# Needs only Python 3.11 or later and make. uv goes into .tools, everything else into .venv.
PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin

ifneq ($(wildcard ../shared/data),)
export SEROBOOK_DATA ?= $(abspath ../shared/data)
endif

.PHONY: book quick test test-site lint verify bench setup

book: setup  ## Run every notebook and build _build/html
	$(BIN)/serobook build

quick: setup  ## The same with fewer repeats, trees and resamples
	$(BIN)/serobook build --quick

test: setup
	$(BIN)/pytest -n 2

test-site: setup  ## Open the built site in Chromium
	$(BIN)/pytest -m site

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

verify: setup
	$(BIN)/serobook verify

bench: setup  ## Time each job beside its R peer, each estimator at five sizes, and each command
	$(BIN)/python -m benchmarks.peers
	$(BIN)/python -m benchmarks.sizes
	$(BIN)/python -m benchmarks.commands

setup: $(UV)
	$(UV) sync --locked --quiet --compile-bytecode --python $(PYTHON)

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet "uv>=0.14,<0.15"
