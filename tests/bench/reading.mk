# make bench-reading: large meshes, and the Princeton models against Assimp alone.
BENCHES += bench-reading

.PHONY: bench-reading

bench-reading: $(BUILD)/tests/bench/reading $(BUILD)/pivotdb $(PSB)
	@$(if $(PSB),,echo "Skipped: the comparison with Assimp needs psb.tar.xz")
	@$< $(if $(PSB),$(PSB)/models $(BUILD)/pivotdb)

$(BUILD)/tests/bench/reading: private TEST_LIBS += -lassimp
