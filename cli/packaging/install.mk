# make install, make uninstall, make deb and make wheel. See docs/install.md.
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
LDCONFIG ?= ldconfig
PACKAGING := $(BUILD)/packaging

# Every installed file, as MODE:SOURCE:FOLDER:NAME, where FOLDER names the variable that it is below.
# A mode of `link` makes a symbolic link. Paths with spaces stay out of this list.
INSTALLED := \
	755:$(BUILD)/pivotdb:PREFIX:bin/pivotdb \
	$(foreach file,$(LIBEXEC),755:$(file):PREFIX:libexec/pivotdb/$(notdir $(file))) \
	644:db/pivotdb.h:PREFIX:include/pivotdb.h \
	644:$(BUILD)/libpivotdb.a:LIBDIR:libpivotdb.a \
	644:$(BUILD)/libpivotdb.so:LIBDIR:libpivotdb.so.$(VERSION) \
	link:libpivotdb.so.$(VERSION):LIBDIR:$(SONAME) \
	link:$(SONAME):LIBDIR:libpivotdb.so \
	644:$(PACKAGING)/pivotdb.pc:LIBDIR:pkgconfig/pivotdb.pc \
	644:$(PACKAGING)/pivotdb-config.cmake:LIBDIR:cmake/pivotdb/pivotdb-config.cmake \
	644:$(PACKAGING)/pivotdb-config-version.cmake:LIBDIR:cmake/pivotdb/pivotdb-config-version.cmake \
	644:$(PACKAGING)/pivotdb.1:PREFIX:share/man/man1/pivotdb.1 \
	644:$(PACKAGING)/pivotdb.bash:PREFIX:share/bash-completion/completions/pivotdb \
	644:LICENSE:PREFIX:share/doc/pivotdb/copyright \
	$(foreach page,$(wildcard docs/*.md),644:$(page):PREFIX:share/doc/pivotdb/$(notdir $(page)))
OWN_FOLDERS = "$(DESTDIR)$(PREFIX)/libexec/pivotdb" "$(DESTDIR)$(LIBDIR)/cmake/pivotdb" \
	"$(DESTDIR)$(PREFIX)/share/doc/pivotdb"

row_field = $(word $2,$(subst :, ,$1))
row_target = "$(DESTDIR)$($(call row_field,$1,3))/$(call row_field,$1,4)"
define install_row
$(if $(filter link:%,$1),ln -sf,install -D -m $(call row_field,$1,1)) $(call row_field,$1,2) $(row_target)

endef
INSTALLED_SOURCES := $(foreach row,$(filter-out link:%,$(INSTALLED)),$(call row_field,$(row),2))
refresh_loader = $(if $(DESTDIR),,if [ "$$(id -u)" = 0 ]; then $(LDCONFIG); fi)

.PHONY: install uninstall deb wheel

install: $(INSTALLED_SOURCES)
	$(foreach row,$(INSTALLED),$(call install_row,$(row)))
	$(refresh_loader)

uninstall:
	rm -f $(foreach row,$(INSTALLED),$(call row_target,$(row)))
	for folder in $(OWN_FOLDERS); do \
		[ ! -d "$$folder" ] || rmdir --ignore-fail-on-non-empty "$$folder"; done
	$(refresh_loader)

# What has the places built in is made again when they change.
PLACES := $(PREFIX) $(LIBDIR) $(VERSION)
ifneq ($(file <$(BUILD)/places),$(PLACES))
.PHONY: $(BUILD)/places
endif
$(BUILD)/places:
	@mkdir -p $(@D)
	@echo "$(PLACES)" >$@
$(BUILD)/obj/descriptors/formats/worker/locate.o: $(BUILD)/places

$(PACKAGING)/%: cli/packaging/%.in $(BUILD)/places Makefile
	@mkdir -p $(@D)
	sed -e 's|@VERSION@|$(VERSION)|' -e 's|@SONAME@|$(SONAME)|' -e 's|@LIBS@|$(LIB_LIBS)|' \
		-e "s|@UP_TO_PREFIX@|$$(realpath -sm --relative-to="$(LIBDIR)" "$(PREFIX)")|" \
		-e "s|@LIBDIR@|$$(realpath -sm --relative-to="$(PREFIX)" "$(LIBDIR)")|" \
		-e 's|@PREFIX@|$(PREFIX)|' $< >$@

# The manual page and the completion are printed from the command's own tables.
$(PACKAGING)/generate: $(call objects,$(wildcard cli/packaging/generator/*.c)) \
		$(filter-out %/cli/main.o,$(CLI_OBJECTS)) $(BUILD)/libpivotdb.a
	@mkdir -p $(@D)
	$(LINK) $^ $(CLI_LIBS) $(LIB_LIBS)

$(PACKAGING)/pivotdb.1: $(PACKAGING)/generate cli/packaging/manual-end.roff
	{ $< manual && cat $(word 2,$^); } >$@

$(PACKAGING)/pivotdb.bash: $(PACKAGING)/generate cli/packaging/completion.bash
	{ cat $(word 2,$^) && $< completion; } >$@

deb:
	@.ci/install-packages $(PACKAGES) dpkg-dev
	rm -rf $(PACKAGING)/deb
	umask 022 && $(MAKE) install DESTDIR=$(PACKAGING)/deb/debian/pivotdb PREFIX=/usr \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	cli/packaging/make-deb $(PACKAGING)/deb $(VERSION) $(BUILD)

# A manylinux wheel with its libraries inside, in $(BUILD)/wheel.
wheel:
	@.ci/install-packages $(PACKAGES) $(CAD_PACKAGES) python3-dev python3-venv
	@$(MAKE) --silent python $(CAD_WORKER)
	$(PYTHON) -m venv $(PACKAGING)/wheel-tools
	$(PACKAGING)/wheel-tools/bin/pip install --quiet 'auditwheel>=6' patchelf setuptools wheel
	$(PACKAGING)/wheel-tools/bin/python cli/packaging/make_wheel.py $(BUILD)/wheel $(CAD_WORKER)
