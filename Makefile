PYTHON ?= python3
BIN := .venv/bin
CLIENTS_PREFIX ?= $(CURDIR)/.clients

.PHONY: demo test lint test-clients test-packages test-managers test-day test-folding bench busy-day bench-saves bench-scale

demo: .venv/has-taskfence
	$(BIN)/taskfence demo

# Compiled once, or each worker would do it.
test: .venv/has-test
	$(BIN)/python -m compileall -q -j0 src
	$(BIN)/pytest -q -n auto

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

test-clients: .venv/has-test
	npm install --prefix "$(CLIENTS_PREFIX)" @anthropic-ai/claude-code @openai/codex \
		@google/gemini-cli @github/copilot opencode-ai
	CLIENTS_PREFIX="$(CLIENTS_PREFIX)" $(BIN)/pytest -m clients tests/clients

test-packages: .venv/has-test
	$(BIN)/pip install --quiet uv
	$(BIN)/pytest -m packages tests/merging tests/commands/test_scratch_tools.py \
		tests/guards/agent/test_what_worktrees_share.py

# Needs git-lfs on PATH. Lefthook's own script would install its hooks in this repository.
test-managers: .venv/has-test
	npm install --ignore-scripts --prefix .venv/managers husky lefthook
	$(BIN)/pip install --quiet prek uv pipx
	PATH="$(CURDIR)/.venv/managers/node_modules/.bin:$$PATH" $(BIN)/pytest -q -m managers tests/install tests/commands/test_scratch_tools.py

test-day: .venv/has-test
	$(BIN)/pytest -q -m day tests/teams

# Needs libfuse2 and /dev/fuse. The mounts end with the namespace.
test-folding: .venv/has-test
	$(BIN)/pip install --quiet fusepy
	unshare --map-root-user --mount $(BIN)/pytest -q -m folding tests/folding

bench:
	$(PYTHON) benchmarks/run.py $(BENCH_FLAGS)

busy-day: .venv/has-taskfence
	$(BIN)/python benchmarks/busy_day.py $(FLAGS)

bench-saves: .venv/has-taskfence
	$(BIN)/python benchmarks/saves.py $(FLAGS)

bench-scale: .venv/has-taskfence
	$(BIN)/python benchmarks/scale.py $(FLAGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-taskfence: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
