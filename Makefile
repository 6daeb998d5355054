PYTHON ?= python3
WORKERS ?= 2
BIN := .venv/bin
READY := .venv/.installed

.PHONY: demo test test-extras test-servers test-cluster lint bench setup

demo: $(READY)
	$(BIN)/socgym demo --out runs/demo

# Each worker takes whole files, in order, on one thread. Threads that spin while they wait would hold up the others.
test: $(READY)
	OMP_NUM_THREADS=1 OMP_WAIT_POLICY=passive $(BIN)/pytest -n $(WORKERS) --dist loadfile --no-loadscope-reorder --durations 20

# Every extra at once resolves only if each set of them does. Nothing is installed.
test-extras: $(READY)
	$(BIN)/uv pip compile --quiet --no-header --python $(BIN)/python pyproject.toml \
		--extra train --extra deepspeed --extra web --extra vllm --extra lm-eval >/dev/null

test-servers: $(READY)
	$(BIN)/python -m tests.servers

test-cluster: $(READY)
	$(BIN)/pip install --quiet -c constraints.txt deepspeed
	$(BIN)/python -m tests.cluster $(ONLY)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(READY) | runs/demo/adapter
	$(BIN)/python benchmarks/cell.py
	$(BIN)/python benchmarks/memory.py
	$(BIN)/python benchmarks/training.py
	$(BIN)/python benchmarks/int8.py
	$(BIN)/python benchmarks/bfloat16.py
	$(BIN)/python benchmarks/rounding.py
	$(BIN)/python benchmarks/pieces.py
	$(BIN)/python -m benchmarks.llama_cpp
	$(BIN)/python benchmarks/calls.py
	$(BIN)/python benchmarks/endpoint.py
	$(BIN)/python benchmarks/verdicts.py
	$(BIN)/python benchmarks/tied_ranks.py
	$(BIN)/python benchmarks/agreement.py
	$(BIN)/python benchmarks/large_table.py
	$(BIN)/python benchmarks/large_log.py
	$(BIN)/python benchmarks/scale.py
	$(BIN)/python benchmarks/grid.py
	$(BIN)/python benchmarks/tasks.py
	$(BIN)/python benchmarks/workbench.py

runs/demo/adapter:
	$(MAKE) demo

setup: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("socgym needs Python 3.11 or newer: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e '.[train,web,dev]'
	touch $@
