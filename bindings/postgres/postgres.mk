# make postgres           the extensions, in $(BUILD)/postgres
# make install-postgres   installs them for the server of PG_CONFIG; uninstall-postgres undoes it
# make cluster            psql on a local cluster of 4 shards, which ends with it
POSTGRES_HEADER_PACKAGES := postgresql-server-dev-15 libpq-dev
POSTGRES_PACKAGES := $(POSTGRES_HEADER_PACKAGES) postgresql-15 postgresql-15-plproxy python3
PG_CONFIG ?= $(or $(shell ls /usr/lib/postgresql/15/bin/pg_config 2>/dev/null),pg_config)
POSTGRES_BUILD := $(abspath $(BUILD))/postgres

# PGXS has its own flags and needs make's built-in rules, so it inherits nothing.
PGXS_MAKE = env -u MAKEFLAGS -u CFLAGS $(MAKE) --silent -C $(POSTGRES_BUILD) \
	-f $(CURDIR)/bindings/postgres/Makefile PG_CONFIG='$(PG_CONFIG)' \
	PIVOTDB_BUILD=$(abspath $(BUILD)) PIVOTDB_LIBS='$(LIB_LIBS)'

# The local cluster loads the extensions from here, so they need not be installed.
CLUSTER_SETTINGS = PG_CONFIG='$(PG_CONFIG)' PIVOTDB_EXTENSIONS=$(POSTGRES_BUILD)/staged
CLUSTER = $(CLUSTER_SETTINGS) $(PYTHON) bindings/postgres/cluster.py

.PHONY: postgres postgres-packages install-postgres uninstall-postgres cluster

postgres: all
	@mkdir -p $(POSTGRES_BUILD)
	@$(PGXS_MAKE) install DESTDIR=$(POSTGRES_BUILD)/staged

install-postgres uninstall-postgres: postgres
	@$(PGXS_MAKE) $(@:-postgres=) DESTDIR='$(DESTDIR)'

postgres-packages:
	@.ci/install-packages $(PACKAGES) $(POSTGRES_PACKAGES)

cluster: postgres-packages
	@$(MAKE) --silent postgres
	@$(CLUSTER) $(CLUSTER_FLAGS)

# The linters see the server's headers as system headers.
LINT_PACKAGES += $(POSTGRES_HEADER_PACKAGES)
SERVER_HEADERS = -isystem $(shell $(PG_CONFIG) --includedir-server)
$(BUILD)/tidy/bindings/postgres/%: TIDY_FLAGS += $(SERVER_HEADERS)
$(BUILD)/obj/bindings/postgres/%.o: FILE_FLAGS = $(SERVER_HEADERS)

.PHONY: lint-postgres-warnings lint-postgres-types postgres-objects
lint-warnings: lint-postgres-warnings
lint-postgres-warnings:
	@$(MAKE) --silent BUILD=$(BUILD)/strict WERROR=-Werror postgres-objects
postgres-objects: $(call objects,$(wildcard bindings/postgres/*.c))

lint-python: $(if $(filter bindings/postgres/%,$(LINT_PYTHON)),lint-postgres-types)
lint-postgres-types:
	@$(PYTHON) -m mypy --strict --no-error-summary --cache-dir $(BUILD)/mypy-postgres \
		bindings/postgres/cluster.py
