# The Princeton Shape Benchmark, for the targets that depend on $(PSB). It is unpacked from
# ../shared unless PSB names a folder with models/ and base/. Without either, PSB is empty.
PSB_ARCHIVE := $(wildcard $(or $(PIVOTDB_SHARED),../shared)/data/psb.tar.xz)
PSB ?= $(if $(PSB_ARCHIVE),$(BUILD)/psb)

$(BUILD)/psb:
	@mkdir -p $@.part
	tar -xf $(PSB_ARCHIVE) -C $@.part --strip-components=1
	@mv $@.part $@
