# make bench-kernels: the MPEG-7 kernels at each level, on a sample of COIL-100.
KERNEL_IMAGES ?= $(or $(PIVOTDB_SHARED),../shared)/data/coil-100/obj*__*00.png

.PHONY: bench-kernels

BENCHES += bench-kernels

bench-kernels: $(BUILD)/tests/bench/kernels
	@$(if $(wildcard $(KERNEL_IMAGES)),$< $(KERNEL_IMAGES),echo "Skipped: no $(KERNEL_IMAGES)")
