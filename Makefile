PYTHON ?= python3
VENV := .venv/bin

# A virtual environment holds its own path, so a clone that has moved needs a new one.
ifneq ($(shell cat .venv/clone 2>/dev/null || echo '$(CURDIR)'),$(CURDIR))
$(shell rm -rf .venv)
endif

.PHONY: run test lint format bench soak tools

run: .venv/run.stamp
	$(VENV)/standup serve $(ARGS)

test: lint
	$(VENV)/pytest -n 3 $(ARGS)

lint: .venv/dev.stamp
	$(VENV)/ruff check .
	$(VENV)/ruff format --check .
	$(VENV)/mypy
	$(VENV)/python tests/tools/lint_javascript.py

format: .venv/dev.stamp
	$(VENV)/ruff format .
	$(VENV)/ruff check --fix .

bench: .venv/dev.stamp
	$(VENV)/python -m tests.bench $(ARGS)

soak: .venv/dev.stamp
	$(VENV)/python -m tests.support.soak $(or $(ARGS),600)

# The real agents, for the end-to-end tests, and the JavaScript linters. Without them, both skip.
tools: .tools/package.json

.tools/package.json: tests/tools/package.json
	mkdir -p .tools && cp $< .tools/
	cd .tools && npm install --no-package-lock --no-audit --no-fund || { rm package.json; exit 1; }

$(VENV)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "The server needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@echo '$(CURDIR)' > .venv/clone
	$(VENV)/pip install --quiet --constraint constraints.txt --upgrade pip

.venv/run.stamp: pyproject.toml constraints.txt | $(VENV)/pip
	$(VENV)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/dev.stamp: pyproject.toml constraints.txt | $(VENV)/pip
	$(VENV)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@ .venv/run.stamp
