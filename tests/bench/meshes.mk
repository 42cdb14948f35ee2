# make bench-meshes: describing meshes, finding copies, and searching 100,000. MESHES=search runs
# one section. The models are those of bench-reading.
MESHES_BENCH := $(BUILD)/tests/bench/meshes
BENCHES += bench-meshes

.PHONY: bench-meshes

bench-meshes: $(MESHES_BENCH)
	@$(if $(READING_MODELS),$(MAKE) --silent $(READING_MODELS) && $< $(READING_MODELS) $(MESHES),\
		echo "Skipped: bench-meshes needs psb.tar.xz")

$(MESHES_BENCH): $(call objects,$(wildcard tests/bench/meshes/*.c)) $(CATALOGUE_OBJECTS) \
		$(filter %.a,$(TEST_LIBS))
	@mkdir -p $(@D)
	$(LINK) $(filter %.o,$^) $(TEST_LIBS)
