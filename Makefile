PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable

BUNDLE ?= dist/bundle
EXTRAS ?=
ENCODERS ?=
VERSIONED = $(shell $(BIN)/python -c 'import sys; print("python%d.%d" % sys.version_info[:2])')
SEALED := PATH="$(CURDIR)/.venv/seaweedfs/bin:$$PATH" tests/cluster/sealed
MAMBA ?= micromamba

.PHONY: setup demo test test-cluster test-cluster-short bundle lint bench-setup

setup: .venv/installed

demo: setup
	$(BIN)/sortyard demo

test: lint .venv/test-programs
	$(BIN)/pytest --durations=10 --numprocesses=2 --dist=loadfile
	$(if $(shell command -v $(MAMBA)),$(MAKE) test-cluster-short,@echo "Not run: test-cluster-short needs $(MAMBA).")

test-cluster-short: .venv/installed-dev .venv/cluster-programs
	$(SEALED) $(BIN)/pytest tests/cluster/test_short.py

test-cluster: .venv/installed-dev .venv/cluster-programs bundle
	$(BIN)/pytest -v tests/cluster/installing
	BUNDLE="$(abspath $(BUNDLE))" $(SEALED) $(BIN)/pytest -v tests/cluster --ignore tests/cluster/installing

# All that a cluster, or a machine with no internet, needs besides Java and Python. See docs/deploying.md.
bundle: | $(BIN)/uv
	$(call need,java,openjdk-17-jre-headless)
	rm -rf build/lib $(foreach part,environment jobs conf,"$(BUNDLE)/$(part)")
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --reinstall-package sortyard \
		--target "$(BUNDLE)/environment" '.$(if $(EXTRAS),[$(EXTRAS)])'
	cp -R jobs conf "$(BUNDLE)"
	sed 's/@PYTHON@/$(VERSIONED)/' conf/activate.in > "$(BUNDLE)/activate"
	sed -i '1c #!/usr/bin/env $(VERSIONED)' $(foreach name,sortyard mlflow,"$(BUNDLE)/environment/bin/$(name)")
	bash -c '. "$(BUNDLE)/activate" && HF_HUB_OFFLINE=0 $(BIN)/python -m sortyard.prepare --offline $(ENCODERS)'
	tar -I 'gzip -1' -cf "$(BUNDLE)/environment.tar.gz" -C "$(BUNDLE)/environment" --anchored --exclude ./pyspark .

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

.venv/cluster-programs: | $(BIN)/uv
	$(call need,bwrap,bubblewrap)
	$(MAMBA) create --quiet --yes --prefix "$(CURDIR)/.venv/seaweedfs" --channel conda-forge seaweedfs=4.18
	@touch $@

# Install Debian's packages (2) if the program (1) is missing.
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
need = @command -v $(1) >/dev/null || { $(SUDO) apt-get update -qq \
	&& $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $(2) >/dev/null; } \
	|| { echo "Install $(1) (on Debian: $(2)), then run make again." >&2; exit 1; }
