# The levels at which each *.simd.c file is compiled, and the compiler flags of each.
SIMD_LEVELS_x86_64 := avx2 avx512
SIMD_LEVELS_aarch64 := neon
SIMD_LEVELS := portable $(SIMD_LEVELS_$(firstword $(subst -, ,$(shell $(CC) -dumpmachine))))

SIMD_FLAGS_portable :=
SIMD_FLAGS_neon := -DSIMD_NEON
SIMD_FLAGS_avx2 := -DSIMD_AVX2 -mavx2 -mbmi -mbmi2
SIMD_FLAGS_avx512 := -DSIMD_AVX512 -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi -mavx512vbmi2 \
	-mavx512vnni -mavx512vpopcntdq -mbmi -mbmi2 -mprefer-vector-width=512
