# make bench-reading: large meshes, and the Princeton models against Assimp alone.
# READING_MODELS names a folder of OFF files to use instead of unpacking them.
READING_ARCHIVE := $(wildcard $(or $(PIVOTDB_SHARED),../shared)/data/psb.tar.xz)
READING_MODELS ?= $(if $(READING_ARCHIVE),$(BUILD)/reading/psb/models)
BENCHES += bench-reading

.PHONY: bench-reading

bench-reading: $(BUILD)/tests/bench/reading $(BUILD)/pivotdb $(READING_MODELS)
	@$(if $(READING_MODELS),,echo "Skipped: the comparison with Assimp needs psb.tar.xz")
	@$< $(if $(READING_MODELS),$(READING_MODELS) $(BUILD)/pivotdb)

$(BUILD)/tests/bench/reading: private TEST_LIBS += -lassimp

$(BUILD)/reading/psb/models:
	@mkdir -p $(BUILD)/reading
	tar -xf $(READING_ARCHIVE) -C $(BUILD)/reading psb/models
