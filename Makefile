PYTHON ?= python3
BIN := .venv/bin
RESULTS := data/output/function_calling_results.json
OLDEST_TESTS := $(patsubst %,tests/test_%.py,catalog formats mentions dates prompt_files pipeline protocols retrieval agent_tools weights run)
# How llama.cpp is built. This list is split at semicolons, so the path may hold spaces; CMAKE_ARGS stays the user's.
export SKBUILD_CMAKE_ARGS := -DLLAVA_BUILD=OFF;-DLLAMA_OPENSSL=OFF;-DCMAKE_PROJECT_INCLUDE=$(CURDIR)/cmake/engine.cmake
# pip says nothing while it compiles, so a line now and then shows that it is alive.
install = @$(BIN)/python cmake/alive.py $(BIN)/pip install --quiet --disable-pip-version-check --editable $(1)

.PHONY: all install run model test test-all test-oldest lint debug clean help
.DELETE_ON_ERROR:

all: $(RESULTS) ## Install, get the model and run the sample; whatever is done already is skipped

install: .venv/.installed ## Put the environment in .venv

run: install ## Run the sample, or other files with ARGS="-f … -i … -o …"
	$(BIN)/app run $(ARGS)

model: install ## Download the default model
	$(BIN)/app model pull

test: .venv/.installed-dev ## Install the extras and run the quick tests
	$(BIN)/pytest -m 'not slow' $(ARGS)

test-all: .venv/.installed-dev ## Every test: also the slow ones, and those that need torch, Ray or a browser
	$(BIN)/pytest $(ARGS)

test-oldest: .venv/.installed-dev ## Test on the oldest dependencies that pyproject.toml allows
	rm -rf build/oldest
	$(BIN)/python .ci/oldest.py build/oldest
	PYTHONPATH="$(CURDIR)/build/oldest" PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(BIN)/pytest -m 'not slow' $(or $(ARGS),$(OLDEST_TESTS))

lint: .venv/.installed-dev ## Run ruff, mypy and import-linter
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

debug: install ## The run, under pdb
	$(BIN)/python -m pdb -m app $(ARGS)

clean: ## Delete build files and tools' caches; results, models and .venv stay
	rm -rf build dist *.egg-info .*_cache
	find app tests examples benchmarks -name __pycache__ -prune -exec rm -rf {} +

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-11s %s\n", $$1, $$2 }' Makefile

$(RESULTS): .venv/.installed $(wildcard data/input/*)
	$(BIN)/app run --grammars grammars/sample --details data/output/details.jsonl

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Python 3.11 or newer is needed; name one with: make PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	@if ! $(BIN)/python -c 'import llama_cpp' 2>/dev/null; then \
		for compiler in $(firstword $(CC)) $(firstword $(CXX)); do \
			command -v $$compiler >/dev/null || { \
				echo "llama.cpp needs a C and a C++ compiler, and $$compiler is missing." >&2; \
				echo "Debian or Ubuntu: sudo apt install build-essential. macOS: xcode-select --install." >&2; \
				exit 1; }; \
		done; \
		echo "Installing. llama.cpp is compiled for this machine, once, which takes a few minutes."; \
	fi
	$(call install,.)
	@$(BIN)/python -m compileall -q app
	@touch $@

.venv/.installed-dev: .venv/.installed
	$(call install,'.[dev]')
	@touch $@
