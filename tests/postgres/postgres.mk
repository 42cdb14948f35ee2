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
