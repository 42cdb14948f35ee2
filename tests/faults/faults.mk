# Each tests/faults/*.c is a cmocka program. `make check` runs their quick form, and `make soak` the
# long one: plainly, with leaks and bad accesses looked for, and with races looked for.
FAULTS := $(basename $(notdir $(wildcard tests/faults/*.c)))
FAULT_PROGRAMS := $(FAULTS:%=$(BUILD)/tests/faults/%)

.PHONY: check-faults soak

check: check-faults
check-faults: $(FAULT_PROGRAMS:%=%.run)

$(BUILD)/tests/faults/%.run: $(BUILD)/tests/faults/%
	$<

$(FAULT_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o $(filter %.a,$(TEST_LIBS)) \
		$(call objects,$(addprefix tests/faults/support/,harness.c ledger.c))
	@mkdir -p $(@D)
	$(LINK) $(filter %.o,$^) $(TEST_LIBS)

$(addprefix $(BUILD)/tests/faults/,allocations disk kills): \
	$(call objects,$(addprefix tests/faults/support/,script.c inject.c))

# $(call soak_with,folder,sanitizers,programs)
soak_with = PIVOTDB_SOAK=1 $(MAKE) --output-sync=target BUILD=$(BUILD)/$1 SANITIZE=$2 \
	CFLAGS='-O1 -g' $(3:%=$(BUILD)/$1/tests/faults/%.run)
COMMA := ,

soak:
	@.ci/install-packages $(PACKAGES) $(TEST_PACKAGES)
	@PIVOTDB_SOAK=1 $(MAKE) --output-sync=target $(filter-out %/allocations.run,$(FAULT_PROGRAMS:%=%.run))
	+@$(call soak_with,sanitized,address$(COMMA)undefined,allocations records)
	+@$(call soak_with,races,thread,threads)
