# `make bench` runs each target in BENCHES, one at a time. See docs/performance.md.
#
#   BENCH_DATA     where descriptions, databases and graphs are kept from run to run
#   BENCH_FLAGS    options and sections for the speed benchmark, as in "--sizes 10000 queries"
#   FAISS_PREFIX   where FAISS is installed, if not in /usr
BENCH_DATA ?= $(BUILD)/bench-data
export BENCH_DATA
BENCHES += bench-speed
SPEED := $(BUILD)/tests/bench/speed
CATALOGUE_OBJECTS := $(call objects,$(wildcard tests/bench/catalogue/*.c tests/sample/photo.c \
	tests/sample/things.c))

.PHONY: bench bench-speed

bench:
	@.ci/install-packages $(PACKAGES) $(TEST_PACKAGES) $(BENCH_PACKAGES)
	@for target in $(BENCHES); do $(MAKE) --silent $$target || exit; done

# FAISS is a module that the benchmark loads. It is built on every run, since the prefix may have
# changed, against the most vectorised library there.
FAISS_PREFIX ?= /usr
ifeq ($(FAISS_PREFIX),/usr)
BENCH_PACKAGES += g++ libfaiss-dev libblas-dev liblapack-dev
FAISS_FLAGS := -lfaiss -llapack -lblas
else
FAISS_LIBRARY := $(firstword $(foreach build,_avx512 _avx2,\
	$(wildcard $(FAISS_PREFIX)/lib/libfaiss$(build).so)) $(FAISS_PREFIX)/lib/libfaiss.so)
FAISS_FLAGS := -isystem $(FAISS_PREFIX)/include $(FAISS_LIBRARY) -Wl,-rpath,$(FAISS_PREFIX)/lib
endif
FAISS_MODULE := $(if $(wildcard $(FAISS_PREFIX)/include/faiss/IndexHNSW.h),$(SPEED)-faiss.so)

.PHONY: $(SPEED)-faiss.so
$(SPEED)-faiss.so: tests/bench/speed/faiss.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -I. -Wall -Wextra -O2 -fopenmp -fPIC -shared -o $@ $< $(FAISS_FLAGS)

bench-speed: all $(SPEED) $(FAISS_MODULE)
	$(SPEED) --command $(BUILD)/pivotdb $(FAISS_MODULE:%=--faiss %) $(BENCH_FLAGS)

$(SPEED): $(call objects,$(wildcard tests/bench/speed/*.c)) $(CATALOGUE_OBJECTS) $(BUILD)/obj/internal.a
	@mkdir -p $(@D)
	$(LINK) $^ $(LIB_LIBS)

# Prints a new descriptors/mpeg7/sketches.c. SKETCH_PHOTOS are mixed in with the catalogue.
LEARN_SKETCHES := $(BUILD)/tests/bench/learn-sketches
SKETCH_PHOTOS ?= $(or $(PIVOTDB_SHARED),../shared)/data/eth-80/*/*.jpg

.PHONY: learn-sketches
learn-sketches: $(LEARN_SKETCHES)
	@LC_ALL=C; $< $(SKETCH_PHOTOS) | clang-format

$(LEARN_SKETCHES): $(call objects,$(wildcard tests/bench/sketches/*.c)) $(CATALOGUE_OBJECTS) \
		$(BUILD)/obj/internal.a
	@mkdir -p $(@D)
	$(LINK) $^ $(LIB_LIBS)

# The tests time nothing, but they keep these programs building.
check: $(SPEED) $(LEARN_SKETCHES)
