# Every target installs what it needs into .venv.
PYTHON ?= python3
BIN := .venv/bin
SOURCES := Cargo.toml Cargo.lock pyproject.toml $(shell find rust -name '*.rs' -o -name Cargo.toml)
export PYO3_PYTHON := $(abspath $(BIN)/python)

.PHONY: demo test lint

demo: .venv/built
	$(BIN)/lawsmith demo

test: .venv/built .venv/tools
	cargo test --release --locked
	$(BIN)/pytest

lint: .venv/built .venv/tools
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/stubtest lawsmith._core --allowlist tests/stubtest-allowlist.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/built: $(SOURCES) | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/tools: pyproject.toml | .venv/built
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
