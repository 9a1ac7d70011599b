PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-all coverage lint docs benchmark

demo: .venv/.installed
	$(BIN)/python -m xtask -C fixtures/limiter method playback 0001

# Many tests wait, so there is one more worker than there are cores.
PYTEST := -m pytest -q -n $(shell expr $$(getconf _NPROCESSORS_ONLN) + 1) --dist worksteal

test: .venv/.installed-dev .tools/.installed
	$(BIN)/python $(PYTEST) -m 'not extended'

test-all: .venv/.installed-dev .tools/.installed .tools/.installed-extended
	$(BIN)/python $(PYTEST)

coverage: .venv/.installed-dev .tools/.installed .tools/.installed-extended
	$(BIN)/coverage erase
	$(BIN)/coverage run $(PYTEST)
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
