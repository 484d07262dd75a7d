# Everything is installed in .venv and ~/.cache/starwire; nothing needs root.

PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$name && break; done)
VENV := .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check --quiet
PYTEST := $(BIN)/pytest --numprocesses 2 --dist worksteal

.PHONY: help demo quick test test-torch lowest lint servers faults benchmarks measure tools dashboard

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 12

demo: $(VENV)/installed $(VENV)/kernels ## Watch stories form; ARGS=FILE for your own news
	@$(BIN)/starwire demo $(ARGS)

quick: $(VENV)/installed-dev $(VENV)/kernels ## Run the fast tests, which need no server, browser, model or data set
	$(PYTEST) --quick $(ARGS)

test: $(VENV)/installed-dev ## Lint, check types and run every test but PyTorch's; ARGS go to pytest
	@$(MAKE) --no-print-directory --jobs 2 $(VENV)/kernels tools lint
	$(PYTEST) -m 'not torch' $(ARGS)
	@echo "The tests that need PyTorch were left out; 'make test-torch' runs them."

test-torch: $(VENV)/installed-dev $(VENV)/installed-multilingual $(VENV)/kernels ## Install PyTorch (5.5 GB) and run the tests that need it
	@$(BIN)/python -m deploy.servers.fetch --local kafka
	$(BIN)/pytest -m torch $(ARGS)

lowest: $(VENV)/installed-dev tools ## Run the tests on the lowest versions that pyproject.toml allows
	$(PYTHON) -m venv --clear $(VENV)/lowest
	$(BIN)/uv pip compile pyproject.toml --extra semantic --resolution lowest-direct --quiet \
		--python $(VENV)/lowest/bin/python --output-file $(VENV)/lowest/versions.txt
	$(BIN)/uv pip install --editable '.[dev]' --quiet \
		--python $(VENV)/lowest/bin/python --constraint $(VENV)/lowest/versions.txt
	NUMBA_CACHE_DIR=$(CURDIR)/$(VENV)/lowest/kernels $(VENV)/lowest/bin/pytest -m 'not torch' $(ARGS)

lint: $(VENV)/installed-dev ## Check style, types and the direction of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

servers: $(VENV)/installed-dev ## Run Kafka on port 9092 and Redis on 6379 until Ctrl-C
	@$(BIN)/python -m deploy.servers.fetch kafka redis-server
	@$(BIN)/python -m deploy.servers $(ARGS)

faults: $(VENV)/installed-dev $(VENV)/kernels ## The long fault run; ARGS="--seed 7" picks another
	@$(BIN)/python -m deploy.servers.fetch --local kafka redis-server
	$(BIN)/python -m tests.faults $(ARGS)

benchmarks: $(VENV)/installed-dev $(VENV)/installed-benchmarks $(VENV)/installed-multilingual $(VENV)/kernels ## Measure speed and quality
	@$(BIN)/python -m deploy.servers.fetch kafka redis-server
	$(BIN)/python -m benchmarks $(ARGS)

measure: $(VENV)/installed-dev $(VENV)/installed-benchmarks $(VENV)/kernels ## Judge a change to the engine; ARGS=quality, speed or peers for one part
	$(BIN)/python -m benchmarks.measure $(ARGS)

tools: $(VENV)/installed-dev ## Fetch whichever of Kafka, Redis, Apicurio, Prometheus, kcat, Chromium and Firefox are missing
	@$(BIN)/python -m deploy.servers.fetch --local

dashboard: $(VENV)/installed-dev ## Write Grafana's dashboard from deploy/grafana/dashboard.py
	$(BIN)/python -m deploy.grafana.dashboard

$(BIN)/python:
	$(if $(PYTHON),,$(error Starwire needs Python 3.11 or later; name one with PYTHON=/path/to/python))
	$(PYTHON) -m venv $(VENV) || { rm -rf $(VENV); exit 1; }

$(VENV)/installed: pyproject.toml | $(BIN)/python
	@echo "Installing Starwire in $(VENV); this takes a minute."
	@$(PIP) install --editable .
	@touch $@

$(VENV)/installed-%: pyproject.toml | $(BIN)/python
	@echo "Installing Starwire and its '$*' extra in $(VENV); this takes a minute or two."
	@$(PIP) install --editable '.[$*]'
	@touch $@ $(VENV)/installed

# numba's cache does not notice a change in a kernel that is called from another file.
$(VENV)/kernels: $(shell find clustering -name '*.py') | $(VENV)/installed
	@echo "Compiling the engine's kernels."
	@find clustering -name '*.nb[ic]' -delete
	@$(BIN)/python -c 'from clustering.engine import warm_up; from clustering.model.settings import EngineSettings; warm_up(EngineSettings())'
	@touch $@
