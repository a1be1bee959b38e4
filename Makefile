# Needs Python 3.11 or later and a C++ compiler. Every target installs what else it needs in .venv.

PYTHON ?= python3
PYTEST_FLAGS ?= -n auto --dist loadgroup

BIN := .venv/bin
# As variables of the environment, the pins also reach the extension's isolated build.
INSTALL := PIP_CONSTRAINT=constraints.txt PIP_BUILD_CONSTRAINT=constraints.txt \
	$(BIN)/python -m pip install --quiet --editable
C_FAMILY := $(shell find $(wildcard src tests examples benchmarks) -name '*.[ch]' -o -name '*.cc' -o -name '*.inc')
BUILD_INPUTS := pyproject.toml constraints.txt CMakeLists.txt $(filter src/snugfit/solver/core/%,$(C_FAMILY))

.PHONY: demo test test-slow test-exhaustive test-intel-opencl guides lint bench corpus snapshot compare code-sizes docs

demo: .venv/core.stamp
	@$(MAKE) --no-print-directory -C examples/demo PYTHON=../../$(BIN)/python SNUGFIT=../../$(BIN)/snugfit

test: .venv/dev.stamp
	$(BIN)/pytest -m 'not slow and not exhaustive' $(PYTEST_FLAGS)

test-slow: .venv/dev.stamp
	$(BIN)/pytest -m 'slow and not exhaustive' $(PYTEST_FLAGS)

test-exhaustive: .venv/dev.stamp
	$(BIN)/pytest -m exhaustive $(PYTEST_FLAGS)

# Intel's runtime for x86-64 CPUs makes images over buffers, which PoCL does not. It takes 600 MB.
INTEL_OPENCL ?= $(CURDIR)/build/intel-opencl
CONDA ?= micromamba
# The tests run programs in other folders.
INTEL_PREFIX := $(abspath $(INTEL_OPENCL))

test-intel-opencl: .venv/dev.stamp | $(INTEL_PREFIX)/etc/OpenCL/vendors
	OCL_ICD_VENDORS='$(INTEL_PREFIX)/etc/OpenCL/vendors' \
		LD_LIBRARY_PATH='$(INTEL_PREFIX)/lib/intel-ocl-cpu' CI=true SNUGFIT_TEST_POOLED=true \
		$(BIN)/pytest $(PYTEST_FLAGS) -m '' tests/opencl

$(INTEL_PREFIX)/etc/OpenCL/vendors:
	$(CONDA) create --yes --prefix '$(INTEL_PREFIX)' --override-channels --channel conda-forge \
		intel-opencl-rt

# Follows the guides with the real frameworks, which take several GB. To do without installing them,
# name interpreters that have them.
FRAMEWORKS := build/frameworks
KERAS_PYTHON ?= $(FRAMEWORKS)/bin/python
TORCH_PYTHON ?= $(FRAMEWORKS)/bin/python

guides: .venv/dev.stamp $(if $(filter $(FRAMEWORKS)/%,$(KERAS_PYTHON) $(TORCH_PYTHON)),$(FRAMEWORKS)/stamp)
	CI=true SNUGFIT_KERAS_PYTHON='$(abspath $(KERAS_PYTHON))' \
		SNUGFIT_TORCH_PYTHON='$(abspath $(TORCH_PYTHON))' \
		$(BIN)/pytest --capture=no tests/test_guides.py

$(FRAMEWORKS)/stamp: examples/constraints.txt constraints.txt | $(BIN)/pip
	$(BIN)/python -m venv $(FRAMEWORKS)
	$(FRAMEWORKS)/bin/python -m pip install --quiet --constraint $< tensorflow torch onnxscript onnxruntime
	@touch $@

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict src
	$(BIN)/lint-imports
	@echo clang-format --dry-run --Werror
	@$(BIN)/clang-format --dry-run --Werror $(C_FAMILY)

bench: .venv/dev.stamp
	$(BIN)/python -m benchmarks

corpus:
	$(PYTHON) -m benchmarks.fetch

snapshot: .venv/dev.stamp
	$(BIN)/python -m benchmarks.snapshot

# BASE and NEW are commits. Without NEW, it is the working tree.
BASE ?= HEAD

compare: .venv/dev.stamp
	$(BIN)/python -m benchmarks.compare $(BASE) $(NEW) $(COMPARE_FLAGS)

code-sizes: .venv/dev.stamp
	$(BIN)/python -m benchmarks.code_sizes

docs: .venv/dev.stamp
	$(BIN)/snugfit ops --markdown > docs/operator-table.md

# The demo does without the development tools, so that it starts sooner and on more platforms.
.venv/core.stamp: $(BUILD_INPUTS) | $(BIN)/pip
	$(INSTALL) '.[examples]'
	@touch $@

.venv/dev.stamp: $(BUILD_INPUTS) | $(BIN)/pip
	$(INSTALL) '.[dev]'
	@touch $@ .venv/core.stamp

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo 'Snugfit needs Python 3.11 or later; name one, as in: make PYTHON=python3.12' >&2; exit 1; }
	$(PYTHON) -m venv .venv
