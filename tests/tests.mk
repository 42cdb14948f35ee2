# Each tests/unit/*.c is a cmocka program that sees the library's internals. tests/cli holds pytest
# tests of the command. Other parts add their targets to `check`.
TEST_PACKAGES = $(OPTIONAL_PACKAGES) libcmocka-dev python3-pytest python3-numpy python3-pil
# Data sets, which are optional.
SHARED := $(or $(PIVOTDB_SHARED),../shared)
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

# ---- What CI adds ----

.PHONY: check-conformance check-races

# The comparison with the MPEG-7 reference software, which here may not be skipped for lack of data.
check-conformance: $(BUILD)/tests/unit/test_mpeg7_coil
	@$< >$<.log 2>&1 && ! grep -q SKIPPED $<.log || { cat $<.log; exit 1; }

# The tests that use threads, under ThreadSanitizer. It needs a fixed address layout on new kernels.
RACE_TESTS += faults/threads unit/test_long_calls unit/test_duplicates
RACE_PROGRAMS = $(RACE_TESTS:%=$(BUILD)/races/tests/%)

check-races:
	@$(MAKE) --silent BUILD=$(BUILD)/races SANITIZE=thread CFLAGS='-O1 -g1' $(RACE_PROGRAMS)
	@for program in $(RACE_PROGRAMS); do setarch -R $$program || exit; done

# ---- Installing ----

# Installing does not depend on sanitizers, so it is tested without them alone.
TEST_PACKAGES += cmake dpkg-dev g++ git groff-base pkgconf python3-pip python3-setuptools \
	python3-venv python3-wheel

.PHONY: check-install

check: $(if $(SANITIZE),,check-install)
check-install: all python $(BUILD)/packaging/pivotdb.1 $(BUILD)/packaging/pivotdb.bash \
		$(BUILD)/tests/sample/make-sample
	$(PYTEST) tests/install $(PYTEST_FLAGS)

# ---- NEON ----

# make check-neon: the kernels, cross-compiled for AArch64 and run under QEMU, must give the digests
# that they give on this machine. To cover another *.simd.c file, add a case to digest.c, and its
# folder here. Only what a case reaches is linked, since no third-party library is at hand.
NEON_PACKAGES := gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
NEON_BUILD := $(BUILD)/aarch64
DIGEST_FOLDERS := mpeg7 image gradient mesh depth shape
DIGEST_SOURCES := index/bounds.simd.c $(filter-out %/alpha.c,\
	$(wildcard base/*.c base/simd/*.c $(DIGEST_FOLDERS:%=descriptors/%/*.c)))

.PHONY: check-neon

check-neon:
	@.ci/install-packages $(NEON_PACKAGES)
	@$(MAKE) --silent $(BUILD)/tests/levels/digest
	@$(MAKE) --silent BUILD=$(NEON_BUILD) CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
		CFLAGS='-O2 -ffunction-sections' WERROR=-Werror $(NEON_BUILD)/digest
	$(BUILD)/tests/levels/digest >$(BUILD)/digests
	qemu-aarch64 $(NEON_BUILD)/digest >$(NEON_BUILD)/digests
	diff $(BUILD)/digests $(NEON_BUILD)/digests

$(BUILD)/obj/digest.a: $(call objects,$(DIGEST_SOURCES))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/digest: $(BUILD)/obj/tests/levels/digest.o $(BUILD)/obj/digest.a
	$(LINK) -static -Wl,--gc-sections $^ -lm
