# Linters run on all code. Type checks (warnings as errors, mypy) run on the source alone.
# LINT_FILES narrows the run to some files.
LINT_PACKAGES := clang-format clang-tidy flake8 mypy
LINT_FILES ?= setup.py $(shell find base bindings cli db descriptors index tests \
	-name '*.[ch]' -o -name '*.cpp' -o -name '*.py' 2>/dev/null)
LINT_PYTHON := $(filter %.py,$(LINT_FILES))
TIDY_FLAGS := $(LANGUAGE) -DSIMD_LEVEL=portable

.PHONY: lint lint-layers lint-format lint-tidy lint-python lint-warnings

lint: lint-layers
	@.ci/install-packages $(PACKAGES) $(TEST_PACKAGES) $(LINT_PACKAGES)
	@$(MAKE) lint-format lint-python lint-warnings lint-tidy

lint-layers:
	@.ci/check-layers $(filter %.c %.h %.cpp,$(LINT_FILES))

lint-format:
	@clang-format --dry-run --Werror $(filter %.c %.h %.cpp,$(LINT_FILES)) </dev/null

lint-tidy: $(patsubst %,$(BUILD)/tidy/%.passed,$(filter %.c,$(LINT_FILES)))

$(BUILD)/tidy/%.passed: % .clang-tidy $(filter %.h,$(LINT_FILES))
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

lint-python:
	$(if $(LINT_PYTHON),$(PYTHON) -m flake8 $(LINT_PYTHON))
	$(if $(filter bindings/python/%,$(LINT_PYTHON)),$(PYTHON) -m mypy --cache-dir $(BUILD)/mypy)

lint-warnings:
	@$(MAKE) --silent BUILD=$(BUILD)/strict WERROR=-Werror all python $(BUILD)/strict/packaging/generate
