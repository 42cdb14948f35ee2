# Each tests/unit/*.c is a cmocka program that sees the library's internals. tests/cli holds pytest
# tests of the command. Other parts add their targets to `check`.
TEST_PACKAGES += $(OPTIONAL_PACKAGES) libcmocka-dev python3-pytest python3-numpy python3-pil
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

check: all check-unit check-cli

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

# Test programs find the workers as the command does: beside themselves.
$(UNIT_TESTS): | $(LIBEXEC:$(BUILD)/%=$(BUILD)/tests/unit/%)
$(BUILD)/tests/unit/test_mesh_cad: | $(BUILD)/tests/unit/pivotdb-cad-worker
$(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c)): | $(BUILD)/tests/bench/pivotdb-worker
$(BUILD)/tests/unit/pivotdb-%: | $(BUILD)/pivotdb-%
	@mkdir -p $(@D)
	@ln -sf ../../$(@F) $@
$(BUILD)/tests/bench/pivotdb-worker: | $(WORKER)
	@mkdir -p $(@D)
	@ln -sf ../../$(@F) $@

# This test is its own worker, and that one compresses its own files.
SERVE_OBJECTS := $(call objects,$(wildcard descriptors/formats/worker/program/*.c))
$(BUILD)/tests/unit/test_mesh_worker: $(SERVE_OBJECTS)
$(BUILD)/tests/unit/test_mesh_worker: private TEST_LIBS += $(SERVE_OBJECTS)
$(BUILD)/tests/unit/test_mesh_gltf: private TEST_LIBS += -lmeshoptimizer
$(BUILD)/tests/unit/test_image_formats: private TEST_LIBS += -lheif -ltiff -lwebpmux -lwebp -llcms2

# ---- The sample ----

# The sample generator. Every test program can call it, and make-sample writes it out as files.
SAMPLE_SOURCES := $(filter-out %/make-sample.c,$(wildcard tests/sample/*.c))
CATALOGUE_OBJECTS := $(call objects,$(wildcard tests/bench/catalogue/*.c tests/sample/photo.c \
	tests/sample/things.c))
MAKE_SAMPLE := $(BUILD)/tests/sample/make-sample

$(BUILD)/obj/support.a: $(call objects,$(SAMPLE_SOURCES))

# Linked without cmocka, which the demo does not install.
$(MAKE_SAMPLE): $(call objects,$(wildcard tests/sample/*.c)) $(BUILD)/obj/internal.a
	@mkdir -p $(@D)
	$(LINK) $^ $(LIB_LIBS)

check-cli: $(MAKE_SAMPLE)

# ---- Faults ----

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

$(addprefix $(BUILD)/tests/faults/,allocations disk kills sync): \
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

# ---- Fixtures ----

# `make fixture` writes the files of the current format. Those of a released format never change.
.PHONY: fixture

fixture: all
	PIVOTDB_BUILD=$(abspath $(BUILD)) PYTHONDONTWRITEBYTECODE=1 $(PYTHON) tests/cli/format_fixture.py

# ---- Fuzzing ----

# make fuzz [FUZZ_SECONDS=600] [FUZZERS="mesh_file ..."] runs the targets under libFuzzer. Corpora
# and findings stay in build/fuzz; give a finding to its target there to repeat it.
# `make check` runs the quick form of each (drivers/replay.c).
FUZZ_PACKAGES := clang libclang-rt-dev
FUZZERS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS ?= 600
FUZZ_LIBS := $(BUILD)/obj/tests/fuzz/drivers/fail.o $(BUILD)/obj/fuzz-cli.a $(TEST_LIBS)

.PHONY: fuzz check-fuzz

fuzz:
	@.ci/install-packages $(PACKAGES) $(TEST_PACKAGES) $(FUZZ_PACKAGES)
	@$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g' WARNINGS=-w \
		SANITIZE=fuzzer-no-link,address,undefined $(FUZZERS:%=$(BUILD)/fuzz/targets/%.fuzz)

check: check-fuzz
check-fuzz: $(FUZZERS:%=$(BUILD)/replay/%.run)

$(BUILD)/obj/fuzz-cli.a: $(filter-out %/main.o,$(CLI_OBJECTS))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/replay/%.run: $(BUILD)/replay/%
	@$<

$(BUILD)/replay/%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/obj/tests/fuzz/drivers/replay.o \
		$(filter-out -%,$(FUZZ_LIBS))
	@mkdir -p $(@D)
	$(LINK) $(wordlist 1,2,$^) $(FUZZ_LIBS) $(CLI_LIBS)

$(BUILD)/targets/%.fuzz: $(BUILD)/targets/%
	@mkdir -p $<.corpus
	@FUZZ_CORPUS=$<.corpus $< $<.corpus -max_total_time=$(FUZZ_SECONDS) -timeout=20 \
		-malloc_limit_mb=200 -artifact_prefix=$<- >$<.log 2>&1 || { grep -v '^#[0-9]' $<.log; exit 1; }
	@echo "$*: no finding. $$(grep '^Done' $<.log)"

$(BUILD)/targets/%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/obj/tests/fuzz/drivers/libfuzzer.o \
		$(filter-out -%,$(FUZZ_LIBS))
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer $(wordlist 1,2,$^) $(FUZZ_LIBS) $(CLI_LIBS)

# ---- Python ----

# Tests and the benchmark of the Python package. Python itself is not built with sanitizers, so
# their runtime is loaded first, with the C++ library whose exceptions it intercepts. What Python
# leaves allocated at exit is ignored.
WITH_PACKAGE := PYTHONPATH=$(abspath $(BUILD))/python $(if $(findstring address,$(SANITIZE)),\
	LD_PRELOAD=$$($(CC) -print-file-name=libasan.so):libstdc++.so.6 \
	ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc)

.PHONY: check-python bench-python

check: check-python
check-python: all python $(BUILD)/tests/sample/make-sample
	$(WITH_PACKAGE) $(PYTEST) tests/python $(PYTEST_FLAGS)

BENCHES += bench-python
bench-python: python $(BUILD)/tests/sample/make-sample $(BUILD)/tests/python/baseline.so
	@$(WITH_PACKAGE) $(PYTHON) -B tests/python/bench.py $(filter $(BUILD)/%,$^)

$(BUILD)/tests/python/baseline.so: $(BUILD)/obj/tests/python/baseline.o $(BUILD)/libpivotdb.a
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,--exclude-libs,ALL $^ $(LIB_LIBS)

# ---- The server ----

.PHONY: check-server

check: check-server
check-server: all $(BUILD)/tests/sample/make-sample
	$(PYTEST) tests/server

# make bench-server SERVER_DB=things.db
.PHONY: bench-server

check: $(BUILD)/tests/server/query_cost
bench-server: all $(BUILD)/tests/server/query_cost
	PIVOTDB_BUILD=$(abspath $(BUILD)) $(PYTHON) -B tests/server/bench.py $(SERVER_DB)

# ---- Models ----

# Tests of the model. check-model uses a tiny generated one and no network. check-real-model, which
# CI runs, downloads SigLIP 2 (1.5 GB), and is reported as skipped if the hub cannot be reached.
.PHONY: check-model check-real-model bench-model

check: check-model
check-model: all python $(BUILD)/tests/sample/make-sample
	$(WITH_PACKAGE) $(PYTEST) tests/model $(PYTEST_FLAGS)

check-real-model: all python $(BUILD)/tests/sample/make-sample
	$(WITH_PACKAGE) $(PYTEST) tests/model/real_model.py $(PYTEST_FLAGS)

# Not a part of `make bench`, since its peers take gigabytes.
MODEL_BENCH := $(BUILD)/model-bench
bench-model: all python
	$(PYTHON) -m venv $(MODEL_BENCH)
	$(MODEL_BENCH)/bin/pip install -q torch transformers pillow onnx onnxruntime openvino
	$(WITH_PACKAGE) $(MODEL_BENCH)/bin/python -B tests/model/peers.py $(MODEL_BENCH) \
		$(SHARED)/data/photos

# ---- PostgreSQL ----

# The tests start clusters of their own. They are not part of `check`, since the server cannot load
# a sanitized module and PostgreSQL is optional.
.PHONY: test-postgres check-postgres bench-postgres bench-bindings

test-postgres: postgres-packages
	@.ci/install-packages $(TEST_PACKAGES) python3-psycopg2 procps
	@$(MAKE) check-postgres

check-postgres: postgres python $(MAKE_SAMPLE)
	$(CLUSTER_SETTINGS) PYTHONPATH=bindings/postgres:tests/cli:tests/python:$(BUILD)/python \
		$(PYTEST) tests/postgres $(TEST_FLAGS)

# What PostgreSQL adds to a query. See docs/performance.md.
BENCHES += bench-postgres
BENCH_POSTGRES := $(BUILD)/tests/postgres/bench
POSTGRES_OBJECTS ?= 20000 100000
CLIENT_HEADERS = -isystem $(shell $(PG_CONFIG) --includedir)

bench-postgres: postgres-packages
	@$(MAKE) --silent postgres $(BENCH_POSTGRES)
	@for objects in $(POSTGRES_OBJECTS); do for shards in 1 2 4; do \
		$(CLUSTER) --shards $$shards $(BENCH_POSTGRES) $$objects || exit; done; done

# Every operation through Python and SQL, on a tiny database and a large one.
BENCHES += bench-bindings
BENCH_PACKAGES += python3-psycopg2

bench-bindings: postgres-packages
	@$(MAKE) --silent postgres python $(BENCH_POSTGRES)
	@for objects in 100 100000; do PYTHONPATH=$(BUILD)/python $(CLUSTER) --shards 1 \
		$(BENCH_POSTGRES) $$objects $(PYTHON) -B tests/postgres/operations.py || exit; done

# Vectors, filters and identify through C, Python and SQL.
BENCHES += bench-features
FEATURE_OBJECTS ?= 1000 100000

bench-features: postgres-packages
	@$(MAKE) --silent postgres python $(BUILD)/tests/python/baseline.so
	@PYTHONPATH=$(BUILD)/python:tests/python $(CLUSTER) --shards 1 $(PYTHON) -B \
		tests/postgres/features.py $(BUILD)/tests/python/baseline.so $(FEATURE_OBJECTS)

$(BUILD)/tidy/tests/postgres/%: TIDY_FLAGS += $(CLIENT_HEADERS)
$(BUILD)/obj/tests/postgres/%.o: FILE_FLAGS = $(CLIENT_HEADERS)

$(BENCH_POSTGRES): $(call objects,tests/postgres/bench.c tests/bench/speed/databases.c \
		tests/bench/speed/measure.c) $(CATALOGUE_OBJECTS) $(BUILD)/obj/internal.a
	@mkdir -p $(@D)
	$(LINK) $^ -L$(shell $(PG_CONFIG) --libdir) -lpq $(LIB_LIBS)

# The tests time nothing, but they keep the benchmark building.
check-postgres: $(BENCH_POSTGRES)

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
DIGEST_FOLDERS := mpeg7 image gradient mesh depth shape vector keypoints
DIGEST_SOURCES := index/bounds.simd.c index/identify/hamming.simd.c index/codes.c index/codes.simd.c \
	index/cells/residuals.simd.c $(filter-out %/alpha.c,\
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
