DATA ?= examples/auto_mpg.csv
TARGET ?= mpg
PYTHON ?= python3
export DATA TARGET PYTHON

.PHONY: run test lint experiments system

run: .venv/installed
	.venv/bin/r2hybrid fit "$$DATA" --target "$$TARGET"

test: .venv/installed-dev
	.venv/bin/pytest -q

lint: .venv/installed-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

experiments: .venv/installed
	.venv/bin/python experiments/table1.py
	.venv/bin/python experiments/hybrid_vs_numeric.py

system:
	@sh scripts/install-system-packages.sh

.venv/installed: pyproject.toml | system
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	.venv/bin/pip install --quiet --editable '.[dev]'
	touch $@
