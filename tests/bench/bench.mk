# `make bench` runs each target in BENCHES, one at a time. See docs/performance.md.
#
#   BENCH_DATA     where descriptions, databases and graphs are kept from run to run
#   BENCH_FLAGS    options and sections for the speed benchmark, as in "--sizes 10000 queries"
#   PEERS_FLAGS    the same for the peers, as in "--collections sentences --sections exact"
#   CALTECH_101    the folder of the pictures whose RootSIFT features the peers are compared on
BENCH_DATA ?= $(BUILD)/bench-data
export BENCH_DATA
BENCHES += bench-speed
SPEED := $(BUILD)/tests/bench/speed

.PHONY: bench bench-speed

bench:
	@.ci/install-packages $(PACKAGES) $(TEST_PACKAGES) $(BENCH_PACKAGES)
	@for target in $(BENCHES); do $(MAKE) --silent $$target || exit; done

bench-speed: all $(SPEED)
	$(SPEED) --command $(BUILD)/pivotdb $(BENCH_FLAGS)

# The peers' current releases come from PyPI, into an environment of their own.
BENCHES += bench-peers
BENCH_PACKAGES += python3-venv
PEERS := $(BUILD)/tests/bench/peers.so
PEERS_PYTHON ?= $(BUILD)/peers-venv/bin/python

.PHONY: bench-peers
bench-peers: all $(PEERS) $(PEERS_PYTHON)
	[ ! -e $(MODEL_PLUGIN) ] || cp $(MODEL_PLUGIN) $(dir $(PEERS))
	PEERS_NATIVE=$(abspath $(PEERS)) PEERS_COMMAND=$(BUILD)/pivotdb \
		$(PEERS_PYTHON) -B tests/bench/peers/compare.py $(PEERS_FLAGS)

$(BUILD)/peers-venv/bin/python:
	$(PYTHON) -m venv $(BUILD)/peers-venv
	$@ -m pip install -q faiss-cpu usearch opencv-python-headless onnxruntime 'tokenizers<1' huggingface_hub

$(BUILD)/obj/tests/bench/peers/vectors.o: FILE_FLAGS = -O3 -march=native -ffast-math -ffp-contract=fast
$(PEERS): $(call objects,$(wildcard tests/bench/peers/*.c)) $(CATALOGUE_OBJECTS) $(BUILD)/obj/internal.a
	@mkdir -p $(@D)
	$(LINK) -shared $^ $(LIB_LIBS)

$(SPEED): $(call objects,$(wildcard tests/bench/speed/*.c)) $(CATALOGUE_OBJECTS) $(BUILD)/obj/internal.a
	@mkdir -p $(@D)
	$(LINK) $^ $(LIB_LIBS)

# Prints a new descriptors/mpeg7/sketches.c. SKETCH_PHOTOS are mixed in with the catalogue.
LEARN_SKETCHES := $(BUILD)/tests/bench/learn-sketches
SKETCH_PHOTOS ?= $(SHARED)/data/eth-80/*/*.jpg

.PHONY: learn-sketches
learn-sketches: $(LEARN_SKETCHES)
	@LC_ALL=C; $< $(SKETCH_PHOTOS) | clang-format

$(LEARN_SKETCHES): $(call objects,$(wildcard tests/bench/sketches/*.c)) $(CATALOGUE_OBJECTS) \
		$(BUILD)/obj/internal.a
	@mkdir -p $(@D)
	$(LINK) $^ $(LIB_LIBS)

# The tests time nothing, but they keep these programs building.
check: $(SPEED) $(PEERS) $(LEARN_SKETCHES)

# ---- Kernels ----

# make bench-kernels: the MPEG-7 kernels at each level, on a sample of COIL-100.
KERNEL_IMAGES ?= $(SHARED)/data/coil-100/obj*__*00.png

.PHONY: bench-kernels

BENCHES += bench-kernels

bench-kernels: $(BUILD)/tests/bench/kernels
	@$(if $(wildcard $(KERNEL_IMAGES)),$< $(KERNEL_IMAGES),echo "Skipped: no $(KERNEL_IMAGES)")

# ---- Meshes ----

# The Princeton Shape Benchmark, for the targets that depend on $(PSB). It is unpacked from
# ../shared unless PSB names a folder with models/ and base/. Without either, PSB is empty.
PSB_ARCHIVE := $(wildcard $(SHARED)/data/psb.tar.xz)
PSB ?= $(if $(PSB_ARCHIVE),$(BUILD)/psb)

$(BUILD)/psb:
	@mkdir -p $@.part
	tar -xf $(PSB_ARCHIVE) -C $@.part --strip-components=1
	@mv $@.part $@

# make bench-meshes: describing meshes, finding copies, and searching 100,000. MESHES=search runs
# one section.
MESHES_BENCH := $(BUILD)/tests/bench/meshes
BENCHES += bench-meshes

.PHONY: bench-meshes

bench-meshes: $(MESHES_BENCH) $(PSB)
	@$(if $(PSB),$< $(PSB)/models $(MESHES),echo "Skipped: $@ needs psb.tar.xz")

$(MESHES_BENCH): $(call objects,$(wildcard tests/bench/meshes/*.c) tests/bench/speed/measure.c) \
		$(CATALOGUE_OBJECTS) $(filter %.a,$(TEST_LIBS))
	@mkdir -p $(@D)
	$(LINK) $(filter %.o,$^) $(TEST_LIBS)

# make bench-reading: large meshes, and the Princeton models against Assimp alone.
BENCHES += bench-reading

.PHONY: bench-reading

bench-reading: $(BUILD)/tests/bench/reading $(BUILD)/pivotdb $(PSB)
	@$(if $(PSB),,echo "Skipped: the comparison with Assimp needs psb.tar.xz")
	@$< $(if $(PSB),$(PSB)/models $(BUILD)/pivotdb)

$(BUILD)/tests/bench/reading: private TEST_LIBS += -lassimp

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

# ---- Quality on photos ----

# make quality-recognition: how often a photo finds its object or its category.
# RECOGNITION="--tuning cloth" passes arguments; see recognition.c.
.PHONY: quality-recognition

quality-recognition: $(BUILD)/tests/bench/recognition
	$< $(RECOGNITION)

# make quality-views: the view-selection paper's experiments, and category search.
# make quality-duplicates: the edited copies that are found, and the views that are kept apart.
# make quality-radius: the distances behind PVDB_PHOTO_RADIUS.
# make bench-duplicates: how the time grows from 10,000 to 100,000 objects.
VIEW_DATA = $(or $(wildcard $(SHARED)/data),\
	$(error $@ needs the data sets in ../shared/data))

BENCHES += bench-duplicates

.PHONY: quality-views quality-duplicates quality-radius bench-duplicates

quality-views: all
	@$(PYTHON) tests/bench/view_quality.py $(BUILD)/pivotdb $(VIEW_DATA)

quality-duplicates: all
	@.ci/install-packages python3-pil
	@$(PYTHON) tests/bench/duplicate_quality.py $(BUILD)/pivotdb $(VIEW_DATA)

bench-duplicates: all python
	@$(WITH_PACKAGE) $(PYTHON) -B tests/bench/duplicate_scale.py $(BUILD)/pivotdb \
		$(BENCH_DATA)/duplicates 10000 100000

quality-radius: all
	@.ci/install-packages python3-numpy python3-pil
	@$(PYTHON) tests/bench/duplicate_radius.py $(BUILD)/pivotdb $(VIEW_DATA)

# ---- Folders ----

# make bench-sync: `pivotdb sync` of an unchanged folder, beside find.
BENCHES += bench-sync

.PHONY: bench-sync

bench-sync: all
	$(PYTHON) tests/bench/sync.py $(BUILD)/pivotdb $(BENCH_DATA)/sync

# ---- Identification ----

# Identification; docs/identify.md explains each target. UNRELATED and LEARNED_FROM are folders of
# photographs. OPENCV_PYTHON is a Python that has OpenCV.
BENCH_PACKAGES += python3-scipy
IDENTIFY := tests/bench/keypoints
IDENTIFY_DATA := $(BENCH_DATA)/identify
IDENTIFY_PHOTOS = $(wildcard $(addprefix $(SHARED)/data/photos/,catalogue/query/*/*1.jpg \
	covers/query/*0/*))
IDENTIFY_PYTHON := PYTHONDONTWRITEBYTECODE=1 $(PYTHON)
IDENTIFY_SIZES ?= 10000 100000

.PHONY: learn-keypoints fit-identify quality-identify bench-identify

learn-keypoints: $(BUILD)/$(IDENTIFY)/values
	@$(PYTHON) $(IDENTIFY)/learn.py $< $(LEARNED_FROM) | clang-format

$(IDENTIFY_DATA): $(PSB)
	@mkdir -p $@
	@ln -sfn $(abspath $(PSB)) $@/psb

fit-identify: all $(BUILD)/$(IDENTIFY)/evidence $(IDENTIFY_DATA)
	@$(IDENTIFY_PYTHON) $(IDENTIFY)/fit.py $(BUILD)/pivotdb $(BUILD)/$(IDENTIFY)/evidence \
		$(SHARED)/data $(IDENTIFY_DATA)

quality-identify: all $(IDENTIFY_DATA)
	@$(IDENTIFY_PYTHON) $(IDENTIFY)/quality.py $(BUILD)/pivotdb $(SHARED)/data $(IDENTIFY_DATA) \
		$(QUALITY_FLAGS)

bench-identify: all $(BUILD)/$(IDENTIFY)/speed $(IDENTIFY_DATA)
	@$(BUILD)/pivotdb add $(IDENTIFY_DATA)/unrelated.db $(UNRELATED) --each --no-sources
	@speed=$(BUILD)/$(IDENTIFY)/speed; at=$(IDENTIFY_DATA); rm -f $$at/grown.db; \
	for size in 1000 $(IDENTIFY_SIZES); do \
		$$speed grow $$at/grown.db $$at/unrelated.db $$size && \
		$$speed ask $$at/grown.db $(IDENTIFY_PHOTOS) && \
		$$speed add $$at/grown.db $$at/unrelated.db || exit; \
	done; rm $$at/grown.db
	@$(if $(OPENCV_PYTHON),$(OPENCV_PYTHON) $(IDENTIFY)/peer.py $(UNRELATED) 10000 $(IDENTIFY_PHOTOS))

check: $(addprefix $(BUILD)/$(IDENTIFY)/,values evidence speed)
