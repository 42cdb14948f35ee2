# The worker programs, which keep large decoding libraries out of the host's process. The sources
# beside this file are the library's side of them. Each program links WORKER_CORE.
WORKER_CORE = $(wildcard descriptors/formats/worker/program/*.c) \
	descriptors/formats/worker/message.c base/bytes.c base/error.c

WORKER := $(BUILD)/pivotdb-worker
WORKER_SOURCES := $(WORKER_CORE) $(wildcard descriptors/formats/mesh/program/*.c) \
	descriptors/mesh/mesh.c $(addprefix descriptors/formats/mesh/,soup.c polygon.c reference.c)

all check: $(WORKER)

# Symbols are bound once, and not again in the child that reads each file.
$(WORKER): $(call objects,$(WORKER_SOURCES))
	$(LINK) -Wl,-z,now $^ -lassimp -lxxhash -lm

$(BUILD)/obj/descriptors/formats/worker/locate.o: FILE_FLAGS = \
	-DWORKER_FOLDER='"$(or $(PREFIX),/usr/local)/libexec/pivotdb"'

# Test programs find the worker as the command does: beside themselves.
$(UNIT_TESTS): | $(BUILD)/tests/unit/pivotdb-worker
$(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c)): | $(BUILD)/tests/bench/pivotdb-worker
$(BUILD)/tests/unit/pivotdb-worker $(BUILD)/tests/bench/pivotdb-worker: | $(WORKER)
	@mkdir -p $(@D)
	@ln -sf ../../pivotdb-worker $@
