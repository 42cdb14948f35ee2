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
