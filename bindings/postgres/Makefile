# The PGXS build of the extensions. `make postgres`, at the top of the checkout, runs it in
# $(BUILD)/postgres with these variables set.
ifndef PIVOTDB_BUILD
$(error Run "make postgres" or "make install-postgres" at the top of the checkout)
endif

HERE := $(dir $(firstword $(MAKEFILE_LIST)))
VPATH = $(HERE)
MODULE_big = pivotdb
OBJS = $(patsubst $(HERE)%.c,%.o,$(wildcard $(HERE)*.c))
EXTENSION = pivotdb pivotdb_proxy
DATA_built = $(foreach name,$(EXTENSION),$(name)--2.sql $(name)--1--2.sql)
PG_CPPFLAGS = -I$(HERE)../.. -I$(libpq_srcdir)
PG_CFLAGS = -Wno-declaration-after-statement
SHLIB_LINK = $(PIVOTDB_BUILD)/libpivotdb.a -Wl,--exclude-libs,ALL $(PIVOTDB_LIBS) $(libpq)
# The work is done in the library, so the server's JIT compiler has nothing to inline.
override with_llvm = no

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(OBJS): $(HERE)extension.h $(HERE)../../db/pivotdb.h
$(shlib): $(PIVOTDB_BUILD)/libpivotdb.a

pivotdb--2.sql: $(addprefix sql/,guard.sql table.sql common.sql shard.sql)
pivotdb_proxy--2.sql: $(addprefix sql/,guard.sql common.sql proxy.sql)
pivotdb--1--2.sql: $(addprefix sql/,guard.sql update-begin.sql common.sql shard.sql update-end.sql)
pivotdb_proxy--1--2.sql: $(addprefix sql/,guard.sql update-begin.sql common.sql proxy.sql update-end.sql)
$(DATA_built):
	cat $^ >$@

# The library looks for its workers beside itself.
.PHONY: install-workers uninstall-workers
install: install-workers
install-workers: installdirs
	$(INSTALL_PROGRAM) $(PIVOTDB_LIBEXEC) '$(DESTDIR)$(pkglibdir)/'

uninstall: uninstall-workers
uninstall-workers:
	rm -f $(addprefix '$(DESTDIR)$(pkglibdir)'/,$(notdir $(PIVOTDB_LIBEXEC)))
