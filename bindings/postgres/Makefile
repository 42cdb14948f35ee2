# The PGXS build of the extensions. `make postgres`, at the top of the checkout, runs it in
# $(BUILD)/postgres with these variables set.
ifndef PIVOTDB_BUILD
$(error Run "make postgres" or "make install-postgres" at the top of the checkout)
endif

HERE := $(dir $(firstword $(MAKEFILE_LIST)))
MODULE_big = pivotdb
OBJS = $(patsubst $(HERE)%.c,%.o,$(wildcard $(HERE)*.c))
EXTENSION = pivotdb pivotdb_proxy
DATA_built = pivotdb--1.sql pivotdb_proxy--1.sql
PG_CPPFLAGS = -I$(HERE)../..
PG_CFLAGS = -Wno-declaration-after-statement
SHLIB_LINK = $(PIVOTDB_BUILD)/libpivotdb.a -Wl,--exclude-libs,ALL $(PIVOTDB_LIBS)
# The work is done in the library, so the server's JIT compiler has nothing to inline.
override with_llvm = no

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(OBJS): $(HERE)extension.h $(HERE)../../db/pivotdb.h
$(shlib): $(PIVOTDB_BUILD)/libpivotdb.a

pivotdb--1.sql: sql/common.sql sql/shard.sql
pivotdb_proxy--1.sql: sql/common.sql sql/proxy.sql
$(DATA_built):
	cat $^ >$@

# The library looks for the worker beside itself.
.PHONY: install-worker uninstall-worker
install: install-worker
install-worker: installdirs
	$(INSTALL_PROGRAM) $(PIVOTDB_BUILD)/pivotdb-worker '$(DESTDIR)$(pkglibdir)/'

uninstall: uninstall-worker
uninstall-worker:
	rm -f '$(DESTDIR)$(pkglibdir)/pivotdb-worker'
