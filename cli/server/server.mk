# The assembler includes the page's files, so the compiler does not list them as dependencies.
$(BUILD)/obj/cli/server/page_files.o: $(wildcard cli/server/page/*) cli/output/pages/style.css

PACKAGES += libmicrohttpd-dev

.PHONY: check-server

check: check-server
check-server: all $(BUILD)/tests/sample/make-sample
	$(PYTEST) tests/server

# make bench-server SERVER_DB=things.db
.PHONY: bench-server

check: $(BUILD)/tests/server/query_cost
bench-server: all $(BUILD)/tests/server/query_cost
	PIVOTDB_BUILD=$(abspath $(BUILD)) $(PYTHON) -B tests/server/bench.py $(SERVER_DB)
