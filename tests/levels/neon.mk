# make check-neon: the kernels, cross-compiled for AArch64 and run under QEMU, must give the digests
# that they give on this machine. To cover another *.simd.c file, add a case to digest.c, and its
# folder here. Only what a case reaches is linked, since no third-party library is at hand.
NEON_PACKAGES := gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
NEON_BUILD := $(BUILD)/aarch64
DIGEST_FOLDERS := mpeg7 image gradient mesh depth shape
DIGEST_SOURCES := index/bounds.simd.c $(filter-out %/alpha.c,\
	$(wildcard base/*.c base/simd/*.c $(DIGEST_FOLDERS:%=descriptors/%/*.c)))

.PHONY: check-neon

check-neon:
	@.ci/install-packages $(NEON_PACKAGES)
	@$(MAKE) --silent $(BUILD)/tests/levels/digest
	@$(MAKE) --silent BUILD=$(NEON_BUILD) CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
		CFLAGS='-O2 -ffunction-sections' WERROR=-Werror $(NEON_BUILD)/digest
	$(BUILD)/tests/levels/digest >$(BUILD)/digests
	qemu-aarch64 $(NEON_BUILD)/digest >$(NEON_BUILD)/digests
	diff $(BUILD)/digests $(NEON_BUILD)/digests

$(BUILD)/obj/digest.a: $(call objects,$(DIGEST_SOURCES))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/digest: $(BUILD)/obj/tests/levels/digest.o $(BUILD)/obj/digest.a
	$(LINK) -static -Wl,--gc-sections $^ -lm
