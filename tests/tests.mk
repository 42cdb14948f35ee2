# Each tests/unit/*.c is a cmocka program that sees the library's internals. tests/cli holds pytest
# tests of the command. Other parts add their targets to `check`.
TEST_PACKAGES = $(OPTIONAL_PACKAGES) libcmocka-dev python3-pytest python3-numpy python3-pil
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
TEST_LIBS = $(BUILD)/obj/support.a $(BUILD)/obj/internal.a -lcmocka $(LIB_LIBS)
PYTEST := PIVOTDB_BUILD=$(abspath $(BUILD)) PYTHONDONTWRITEBYTECODE=1 \
	$(PYTHON) -m pytest -q -rs -p no:cacheprovider

.PHONY: test check check-unit check-cli

test:
	@.ci/install-packages $(PACKAGES) $(TEST_PACKAGES)
	@$(MAKE) --output-sync=target check

check: check-unit check-cli

check-unit: $(UNIT_TESTS:%=%.run)

check-cli: all
	$(PYTEST) tests/cli

$(BUILD)/tests/unit/%.run: $(BUILD)/tests/unit/%
	$<

$(BUILD)/obj/tests/%.o: WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-format-truncation -Wno-psabi

$(BUILD)/obj/internal.a: $(LIB_OBJECTS)
$(BUILD)/obj/support.a: $(call objects,$(wildcard tests/support/*.c))
$(BUILD)/obj/internal.a $(BUILD)/obj/support.a:
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(filter %.a,$(TEST_LIBS))
	@mkdir -p $(@D)
	$(LINK) $< $(TEST_LIBS)
