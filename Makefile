PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable

.PHONY: setup demo test lint bench-setup

setup: .venv/installed

demo: setup
	$(BIN)/sortyard demo

test: lint .venv/test-programs
	$(BIN)/pytest --durations=10 --numprocesses=2 --dist=loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench-setup: .venv/installed-bench

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/installed: pyproject.toml | $(BIN)/uv
	$(call need,java,openjdk-17-jre-headless)
	$(INSTALL) .
	$(BIN)/python -m sortyard.prepare
	@touch $@

.venv/installed-%: .venv/installed
	$(INSTALL) '.[$*]'
	@touch $@

.venv/test-programs: .venv/installed
	$(call need,chromium,chromium fonts-dejavu-core)
	$(call need,soffice,libreoffice-calc)
	@touch $@

# Install Debian's packages (2) if the program (1) is missing.
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
need = @command -v $(1) >/dev/null || { $(SUDO) apt-get update -qq \
	&& $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $(2) >/dev/null; } \
	|| { echo "Install $(1) (on Debian: $(2)), then run make again." >&2; exit 1; }
