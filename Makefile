# make          the library and the command, in build/
# make demo     a sample collection, added and queried
# make test     all tests
# make lint     formatting, clang-tidy, flake8, mypy and strict warnings
# make bench    the benchmarks
#
# BUILD=dir builds elsewhere. SANITIZE=address,undefined builds with sanitizers.

BUILD ?= build
CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
PYTHON ?= /usr/bin/python3
OBJCOPY ?= objcopy
VERSION := $(shell sed -n 's/^\#define PVDB_VERSION "\(.*\)"/\1/p' db/pivotdb.h)
# The number rises when a program must be compiled again, as when a public struct grows.
SONAME := libpivotdb.so.1
MAKEFLAGS += $(if $(filter 0,$(MAKELEVEL)),-j$(shell nproc)) --no-builtin-rules --no-print-directory

include base/simd/levels.mk

# Debian packages that the library and the command need. The fragments add their own, and put large
# ones that `make packages` leaves out in OPTIONAL_PACKAGES. libzip is loaded on first use.
PACKAGES := gcc libc6-dev liblmdb-dev libpng-dev libjpeg-dev libexif-dev libxxhash-dev libzstd-dev \
	libjansson-dev libedit-dev libcsv-dev libpcre2-dev libutf8proc-dev libqhull-dev libzip-dev
LIB_LIBS := -llmdb -lpng -ljpeg -lexif -lxxhash -lzstd -ljansson -lqhull_r -lcsv -lpcre2-8 \
	-lutf8proc -lm -pthread
CLI_LIBS := -ledit

WARNINGS := -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wcast-qual -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat=2 -Wundef -Wvla -Wno-format-truncation -Wno-psabi
# Integer constants are enums here, also in floating-point arithmetic.
WARNINGS += $(if $(findstring clang,$(CC)),-Wno-enum-float-conversion)
# Descriptors are specified to the last bit, so floating-point operations are never fused.
LANGUAGE := -std=c11 -D_GNU_SOURCE -I. -ffp-contract=off -fno-math-errno
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(WERROR) -fPIC -fvisibility=hidden -pthread \
	$(SANITIZER_FLAGS) $(CPPFLAGS) $(CFLAGS) $(FILE_FLAGS) -MMD -MP -c $< -o $@
LINK = $(CC) $(SANITIZER_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@

# C++ is for glue to libraries that have no C interface, in workers and plug-ins only.
CXX_LANGUAGE := -std=c++17 -I. -ffp-contract=off
COMPILE_CXX = $(CXX) $(CXX_LANGUAGE) $(filter-out %-prototypes,$(WARNINGS)) $(WERROR) -fPIC \
	-fvisibility=hidden -pthread $(SANITIZER_FLAGS) $(CPPFLAGS) $(CXXFLAGS) $(FILE_FLAGS) \
	-MMD -MP -c $< -o $@
LINK_CXX = $(CXX) $(SANITIZER_FLAGS) $(CXXFLAGS) $(LDFLAGS) -o $@

# Workers and plug-ins. Each is built in $(BUILD), and is installed in libexec/pivotdb and in the
# Python package. descriptors/descriptors.mk lists them.
LIBEXEC :=
# Not empty if the compiler finds this header.
has_header = $(shell $(CC) $(CPPFLAGS) $(CFLAGS) -M -include $1 -x c /dev/null >/dev/null 2>&1 && echo yes)

# The object files of a list of sources. A *.simd.c file has one for each level.
objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(filter-out %.simd.c,$1))) \
	$(foreach level,$(SIMD_LEVELS),$(patsubst %.simd.c,$(BUILD)/obj/%.$(level).o,$(filter %.simd.c,$1)))

LIB_SOURCES := $(shell find base descriptors index db -name '*.c' -not -path '*/program/*' | sort)
LIB_OBJECTS := $(call objects,$(LIB_SOURCES))
CLI_OBJECTS := $(call objects,$(wildcard cli/*.c cli/*/*.c cli/output/*/*.c))

.PHONY: all clean packages
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/pivotdb $(BUILD)/libpivotdb.a $(BUILD)/libpivotdb.so

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE)

$(BUILD)/obj/%.o: %.cpp
	@mkdir -p $(@D)
	$(COMPILE_CXX)

# Signed lanes wrap, as the instructions do. Otherwise UBSan takes every vector apart to check it,
# which makes these files many times slower to compile and to run.
define SIMD_RULE
$$(BUILD)/obj/%.$1.o: %.simd.c
	@mkdir -p $$(@D)
	$$(COMPILE) -O3 -fwrapv -DSIMD_LEVEL=$1 $$(SIMD_FLAGS_$1)
endef
$(foreach level,$(SIMD_LEVELS),$(eval $(call SIMD_RULE,$(level))))

# One object with the internal names made local, so that they cannot clash with an embedder's.
$(BUILD)/libpivotdb.a: $(LIB_OBJECTS)
	$(CC) -r -nostdlib -o $(BUILD)/obj/pivotdb.o $^
	$(OBJCOPY) --localize-hidden $(BUILD)/obj/pivotdb.o
	$(AR) rcs $@ $(BUILD)/obj/pivotdb.o

$(BUILD)/libpivotdb.so: $(LIB_OBJECTS)
	$(LINK) -shared -Wl,-soname,$(SONAME) $^ $(LIB_LIBS)
	ln -sf libpivotdb.so $(BUILD)/$(SONAME)

$(BUILD)/pivotdb: $(CLI_OBJECTS) $(BUILD)/libpivotdb.a
	$(LINK) $^ $(CLI_LIBS) $(LIB_LIBS)

packages:
	@.ci/install-packages $(PACKAGES)

clean:
	rm -rf $(BUILD)

# Each fragment uses what those before it define.
include descriptors/descriptors.mk
include .ci/lint.mk
include cli/cli.mk
include cli/packaging/install.mk
include bindings/bindings.mk
include tests/tests.mk
include tests/bench/bench.mk

all: $(LIBEXEC)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
