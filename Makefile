# The first Python that is new enough, unless PYTHON names one.
PYTHON ?= $(shell for name in .venv/bin/python python3 python3.13 python3.12 python3.11 python3.14; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$name && break; done)
SET_UP = $(or $(PYTHON),$(error Ringside needs Python 3.11 or newer. Install it, or name it with PYTHON=)) \
	-m scripts.set_up

# How many test files run side by side. Each process starts clusters of its own.
JOBS ?= 2
# The tests of `make test-more` wait more than they compute, so more of them fit.
MORE_JOBS ?= 3
SIDE_BY_SIDE = --dist loadfile --no-loadscope-reorder

# How many seeds of the `random` drill `make soak` runs.
SEEDS ?= 30

.PHONY: run test test-more test-long soak bench zones surface lint set-up-run set-up-test

run: set-up-run
	@exec .venv/bin/ringside up $(ARGS)

# Every test is in exactly one of these three. CI runs the first two.
test: lint
	.venv/bin/pytest -m "not long and not exhaustive" --numprocesses $(JOBS) $(SIDE_BY_SIDE) $(ARGS)

test-more: set-up-test
	.venv/bin/pytest -m "long and not exhaustive" --numprocesses $(MORE_JOBS) $(SIDE_BY_SIDE) $(ARGS)

test-long: set-up-test
	.venv/bin/pytest -m "exhaustive" $(ARGS)

soak: set-up-run
	.venv/bin/python -m benchmarks.soak --seeds $(SEEDS) $(ARGS)

bench: set-up-test
	.venv/bin/python -m benchmarks.speed $(ARGS)

zones: set-up-test
	.venv/bin/python -m benchmarks.zones $(ARGS)

surface: set-up-test
	.venv/bin/python -m tests.manual.surface

lint: set-up-test
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/biome/node_modules/.bin/biome lint --error-on-warnings
	.venv/bin/mypy
	.venv/bin/lint-imports

set-up-run:
	@$(SET_UP) run

set-up-test:
	@$(SET_UP) test
