# Each target makes the environment that it needs.
PYTHON ?= python3
EXTRAS = local,similarity,llm,testing,dask,inspect,langchain,lm-eval

.PHONY: bench test peers

bench: .venv/bench/ready
	.venv/bench/bin/labelparse bench

test: .venv/test/ready
	.venv/test/bin/ruff check .
	.venv/test/bin/ruff format --check .
	.venv/test/bin/mypy
	.venv/test/bin/pytest

# Accuracy and speed beside other tools' parsers: make peers REPLIES=folder
REPLIES ?= tests/cases
peers: .venv/peers/ready
	.venv/peers/bin/python -m bench.accuracy $(REPLIES)
	.venv/peers/bin/python -m bench.speed $(REPLIES)

.venv/bench/ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -q -e .
	touch $@

.venv/test/ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -q 'pip>=25.1'
	$(@D)/bin/pip install -q -e '.[$(EXTRAS)]' --group dev --group integration-tests
	touch $@

.venv/peers/ready: pyproject.toml bench/install-peers.sh
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -q -e '.[testing]'
	bash bench/install-peers.sh $(@D)
	touch $@
