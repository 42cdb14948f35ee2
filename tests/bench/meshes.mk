# make bench-meshes: describing meshes, finding copies, and searching 100,000. MESHES=search runs
# one section.
MESHES_BENCH := $(BUILD)/tests/bench/meshes
BENCHES += bench-meshes

.PHONY: bench-meshes

# PSB is defined after this file is read, so the recipe asks for it.
bench-meshes: $(MESHES_BENCH)
	@$(if $(PSB),$(MAKE) --silent $(PSB) && $< $(PSB)/models $(MESHES),\
		echo "Skipped: bench-meshes needs psb.tar.xz")

$(MESHES_BENCH): $(call objects,$(wildcard tests/bench/meshes/*.c) tests/bench/speed/measure.c) \
		$(CATALOGUE_OBJECTS) $(filter %.a,$(TEST_LIBS))
	@mkdir -p $(@D)
	$(LINK) $(filter %.o,$^) $(TEST_LIBS)
