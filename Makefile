PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-all lint docs benchmark

demo: .venv/.installed
	$(BIN)/python -m xtask -C fixtures/limiter method playback 0001

test: .venv/.installed-dev .tools/.installed
	$(BIN)/python -m pytest -q -n auto -m 'not extended'

test-all: .venv/.installed-dev .tools/.installed .tools/.installed-extended
	$(BIN)/coverage erase
	$(BIN)/coverage run -m pytest -q -n auto
	$(BIN)/coverage combine -q
	$(BIN)/coverage report

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed
	$(BIN)/python tests/manual.py

benchmark: .venv/.installed-dev
	cd tests && ../$(BIN)/python -m benchmark

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/python -m pip install -q -e '.[dev]'
	touch $@

.tools/.installed: tests/tools/install tests/tools/package.json
	tests/tools/install
	touch $@

.tools/.installed-extended: tests/tools/install-extended
	tests/tools/install-extended
	touch $@
