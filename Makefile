# Every target sets up what it needs in .venv. Only Python 3.11+ and make must be there.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: docs demo test lint format interop bench

demo: .venv/installed
	$(BIN)/adcp-grade demo

# Many tests start the command anew, which is slow where Python is told to keep no bytecode.
test: .venv/installed-test
	$(BIN)/python -m compileall -q adcp_grade
	$(BIN)/pytest -n auto --dist worksteal -m "not official and not slow"

lint: .venv/installed-test .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict adcp_grade
	$(BIN)/lint-imports
	$(BIN)/python -m tests.rules.rule_table | diff docs/rules.md -

docs: .venv/installed-test
	$(BIN)/python -m tests.rules.rule_table > docs/rules.md

format: .venv/installed-lint
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# These two install third-party agents and @adcp/sdk into .interop/. They need Linux and Node 20.
# QUICK=1 chooses the parts that CI runs, and PARTS="..." names others.
interop: .venv/installed-test
	$(BIN)/python -m tests.interop $(if $(QUICK),--quick) $(PARTS)

bench: .venv/installed-test
	$(BIN)/python -m benchmarks $(PARTS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	touch $@
