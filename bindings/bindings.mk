# The Python package and the PostgreSQL extensions.

# ---- Python ----

# make python: the package, ready to import with PYTHONPATH=build/python. setup.py packs it.
PYTHON_HOME := bindings/python
PYTHON_PACKAGE := $(BUILD)/python/pivotdb
PYTHON_SOURCES := $(notdir $(wildcard $(PYTHON_HOME)/pivotdb/*.py* $(PYTHON_HOME)/pivotdb/py.typed))
# The command, and the workers and plugins, which the library looks for beside itself.
PYTHON_PROGRAMS := $(BUILD)/pivotdb $(LIBEXEC)
# Asked for only when it is needed, so that the rest builds without Python.
PYTHON_INCLUDE = -isystem "$$($(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')"
TEST_PACKAGES += python3-dev

.PHONY: python

python: $(addprefix $(PYTHON_PACKAGE)/,$(PYTHON_SOURCES) _native.abi3.so $(notdir $(PYTHON_PROGRAMS)))

$(BUILD)/obj/$(PYTHON_HOME)/%.o: FILE_FLAGS = $(PYTHON_INCLUDE)
$(BUILD)/tidy/$(PYTHON_HOME)/%: TIDY_FLAGS += $(PYTHON_INCLUDE)

# The library is inside the module and hidden, so it cannot meet another version in the process.
$(PYTHON_PACKAGE)/_native.abi3.so: $(call objects,$(wildcard $(PYTHON_HOME)/native/*.c)) \
		$(BUILD)/libpivotdb.a
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,--exclude-libs,ALL $^ $(LIB_LIBS)

$(foreach file,$(PYTHON_PROGRAMS),$(eval $(PYTHON_PACKAGE)/$(notdir $(file)): $(file)))
$(addprefix $(PYTHON_PACKAGE)/,$(notdir $(PYTHON_PROGRAMS))):
	@install -D $< $@

$(addprefix $(PYTHON_PACKAGE)/,$(PYTHON_SOURCES)): $(PYTHON_PACKAGE)/%: $(PYTHON_HOME)/pivotdb/%
	@install -D -m 644 $< $@

# ---- PostgreSQL ----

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
