# make bench-shapes: what each shape descriptor costs, on a fifth of the Princeton models.
# make quality-shapes: how well each retrieves. HALF=train scores the half that is for tuning.
HALF ?= test
BENCHES += bench-shapes

.PHONY: bench-shapes quality-shapes

bench-shapes: $(BUILD)/tests/bench/shapes $(PSB)
	@$(if $(PSB),$< $(PSB)/models/m*[05].off,echo "Skipped: $@ needs psb.tar.xz")

quality-shapes: all $(PSB)
	@$(if $(PSB),,$(error $@ needs ../shared/data/psb.tar.xz, or PSB=folder))
	@$(PYTHON) tests/bench/shape_quality.py $(BUILD)/pivotdb $(PSB) $(HALF) $(BENCH_DATA)/shapes
