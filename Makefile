BIN := .venv/bin

.PHONY: setup demo quick test lint bench chaos constraints

setup: .venv/installed
	@scripts/ensure-redis

.venv/installed: pyproject.toml constraints.txt
	scripts/make-venv
	@touch $@

demo: setup
	$(BIN)/rolljudge demo

# The library, the store, the API's steps and one kind of sandbox. It needs no Docker and no compiler.
quick: setup
	$(BIN)/pytest -n auto tests/shared tests/sandbox tests/api/test_steps.py tests/test_docs.py \
		-k "not (container or docker or not-root or packages or faults or redis_urls or 100_000_rows or clients \
		or contests or huge_tables or every_public_row or test_transitions)"

test: setup
	$(BIN)/pytest -n auto $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m benchmarks $(ARGS)

chaos: setup
	$(BIN)/python -m tests.chaos $(ARGS)

# Pins the newest versions that pyproject.toml allows.
constraints:
	scripts/pin-versions > constraints.new && mv constraints.new constraints.txt
