# make postgres           the extensions, in $(BUILD)/postgres
# make install-postgres   installs them for the server of PG_CONFIG; uninstall-postgres undoes it
# make cluster            psql on a local cluster of 4 shards, which ends with it
PG_CONFIG ?= pg_config
POSTGRES_BUILD := $(abspath $(BUILD))/postgres

# PGXS has its own flags and needs make's built-in rules, so it inherits nothing.
PGXS_MAKE = env -u MAKEFLAGS -u CFLAGS $(MAKE) --silent -C $(POSTGRES_BUILD) \
	-f $(CURDIR)/bindings/postgres/Makefile PG_CONFIG='$(PG_CONFIG)' CC='$(CC)' \
	PIVOTDB_BUILD=$(abspath $(BUILD)) PIVOTDB_LIBS='$(LIB_LIBS)' \
	PIVOTDB_LIBEXEC='$(abspath $(LIBEXEC))'

# The local cluster loads the extensions from here, so they need not be installed.
CLUSTER_SETTINGS = PG_CONFIG='$(PG_CONFIG)' PIVOTDB_EXTENSIONS=$(POSTGRES_BUILD)/staged
CLUSTER = $(CLUSTER_SETTINGS) $(PYTHON) bindings/postgres/cluster.py

.PHONY: postgres postgres-packages install-postgres uninstall-postgres cluster

postgres: all
	@mkdir -p $(POSTGRES_BUILD)
	@$(PGXS_MAKE) install DESTDIR=$(POSTGRES_BUILD)/staged

install-postgres uninstall-postgres: postgres
	@$(PGXS_MAKE) $(@:-postgres=) DESTDIR='$(DESTDIR)'

# The names of the other two packages have the server's version, which depends on the distribution.
postgres-packages:
	@.ci/install-packages $(PACKAGES) postgresql libpq-dev python3
	@version=$$(ls /usr/lib/postgresql 2>/dev/null | sort -n | tail -n 1); \
		.ci/install-packages postgresql-server-dev-$$version postgresql-$$version-plproxy

cluster: postgres-packages
	@$(MAKE) --silent postgres
	@$(CLUSTER) $(CLUSTER_FLAGS)

# The linters see the server's headers as system headers.
LINT_PACKAGES += postgresql-server-dev-all libpq-dev
SERVER_HEADERS = -isystem $(shell $(PG_CONFIG) --includedir-server) \
	-isystem $(shell $(PG_CONFIG) --includedir)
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
