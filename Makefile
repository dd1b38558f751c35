BIN := .venv/bin

.PHONY: setup demo test lint bench chaos constraints

setup: .venv/installed
	@scripts/ensure-redis

.venv/installed: pyproject.toml constraints.txt
	scripts/make-venv
	@touch $@

demo: setup
	$(BIN)/rolljudge demo

test: setup
	$(BIN)/pytest $(ARGS)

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
