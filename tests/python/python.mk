# Tests and the benchmark of the Python package. Python itself is not built with sanitizers, so
# their runtime is loaded first, and what Python leaves allocated at exit is ignored.
WITH_PACKAGE := PYTHONPATH=$(abspath $(BUILD))/python $(if $(findstring address,$(SANITIZE)),\
	LD_PRELOAD=$$($(CC) -print-file-name=libasan.so) ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc)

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
