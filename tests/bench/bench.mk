# `make bench` runs each target in BENCHES, one at a time. See docs/performance.md.
#
#   BENCH_DATA     where descriptions, databases and graphs are kept from run to run
#   BENCH_FLAGS    options and sections for the speed benchmark, as in "--sizes 10000 queries"
BENCH_DATA ?= $(BUILD)/bench-data
export BENCH_DATA
BENCHES += bench-speed
SPEED := $(BUILD)/tests/bench/speed
CATALOGUE_OBJECTS := $(call objects,$(wildcard tests/bench/catalogue/*.c tests/sample/photo.c \
	tests/sample/things.c))

.PHONY: bench bench-speed

bench:
	@.ci/install-packages $(PACKAGES) $(TEST_PACKAGES)
	@for target in $(BENCHES); do $(MAKE) --silent $$target || exit; done

bench-speed: $(SPEED)
	$(SPEED) --command $(BUILD)/pivotdb $(BENCH_FLAGS)

$(SPEED): $(call objects,$(wildcard tests/bench/speed/*.c)) $(CATALOGUE_OBJECTS) $(BUILD)/obj/internal.a
	@mkdir -p $(@D)
	$(LINK) $^ $(LIB_LIBS)

# Prints a new descriptors/mpeg7/sketches.c. SKETCH_PHOTOS are mixed in with the catalogue.
LEARN_SKETCHES := $(BUILD)/tests/bench/learn-sketches
SKETCH_PHOTOS ?= $(or $(PIVOTDB_SHARED),../shared)/data/eth-80/*/*.jpg

.PHONY: learn-sketches
learn-sketches: $(LEARN_SKETCHES)
	@$< $(sort $(wildcard $(SKETCH_PHOTOS))) | clang-format

$(LEARN_SKETCHES): $(call objects,$(wildcard tests/bench/sketches/*.c)) $(CATALOGUE_OBJECTS) \
		$(BUILD)/obj/internal.a
	@mkdir -p $(@D)
	$(LINK) $^ $(LIB_LIBS)
