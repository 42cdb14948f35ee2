# The worker programs, which keep large decoding libraries out of the host's process. The sources
# beside this file are the library's side of them. Each program links WORKER_CORE.
#
# make cad           builds the optional worker for STEP and IGES, and first installs OpenCASCADE
# make install-cad   installs it as well
WORKER_CORE = $(wildcard descriptors/formats/worker/program/*.c) \
	descriptors/formats/worker/message.c base/bytes.c base/error.c
MESH_PROGRAM := descriptors/formats/mesh/program
MESH_WORKER_CORE := $(WORKER_CORE) $(MESH_PROGRAM)/job.c $(MESH_PROGRAM)/scene.c \
	descriptors/mesh/mesh.c $(addprefix descriptors/formats/mesh/,soup.c polygon.c reference.c scan.c)

PACKAGES += g++ libzip-dev libexpat1-dev libdraco-dev libmeshoptimizer-dev
WORKER := $(BUILD)/pivotdb-worker
LIBEXEC += $(WORKER)

# Symbols are bound once, and not again in the child that reads each file.
$(WORKER): $(call objects,$(sort $(MESH_WORKER_CORE) $(wildcard $(MESH_PROGRAM)/*.c*)))
	$(LINK_CXX) -Wl,-z,now $^ -lassimp -ldraco -lmeshoptimizer -ljansson -lzip -lexpat -lm

CAD_PACKAGES := libocct-data-exchange-dev
OPTIONAL_PACKAGES += $(CAD_PACKAGES)
CAD_WORKER := $(BUILD)/pivotdb-cad-worker
CAD_INSTALLED = "$(DESTDIR)$(PREFIX)/libexec/pivotdb/$(notdir $(CAD_WORKER))"
OCCT_INCLUDE ?= /usr/include/opencascade
# OpenCASCADE 7.8 renamed the libraries for file formats.
OCCT_LIBS ?= $(if $(wildcard $(OCCT_INCLUDE)/DESTEP_Provider.hxx),-lTKDESTEP -lTKDEIGES,\
	-lTKSTEP -lTKSTEPBase -lTKIGES) -lTKXSBase -lTKShHealing -lTKMesh -lTKTopAlgo -lTKBRep -lTKG3d \
	-lTKGeomBase -lTKMath -lTKernel

$(BUILD)/obj/$(MESH_PROGRAM)/cad/%.o: FILE_FLAGS = -isystem $(OCCT_INCLUDE)
$(CAD_WORKER): $(call objects,$(MESH_WORKER_CORE) $(wildcard $(MESH_PROGRAM)/cad/*.c*))
	$(LINK_CXX) -Wl,-z,now $^ $(OCCT_LIBS)

.PHONY: cad install-cad uninstall-cad
cad:
	@.ci/install-packages $(PACKAGES) $(CAD_PACKAGES)
	@$(MAKE) $(CAD_WORKER)

install-cad: cad
	install -D -m 755 $(CAD_WORKER) $(CAD_INSTALLED)

uninstall: uninstall-cad
uninstall-cad:
	rm -f $(CAD_INSTALLED)

$(BUILD)/obj/descriptors/formats/worker/locate.o: FILE_FLAGS = \
	-DWORKER_FOLDER='"$(or $(PREFIX),/usr/local)/libexec/pivotdb"'

# Test programs find the workers as the command does: beside themselves.
$(UNIT_TESTS): | $(patsubst $(BUILD)/%,$(BUILD)/tests/unit/%,$(filter %-worker,$(LIBEXEC)))
$(BUILD)/tests/unit/test_mesh_cad: | $(BUILD)/tests/unit/pivotdb-cad-worker
$(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c)): | $(BUILD)/tests/bench/pivotdb-worker
$(BUILD)/tests/unit/pivotdb%worker: | $(BUILD)/pivotdb%worker
	@mkdir -p $(@D)
	@ln -sf ../../$(@F) $@
$(BUILD)/tests/bench/pivotdb-worker: | $(WORKER)
	@mkdir -p $(@D)
	@ln -sf ../../$(@F) $@

# This test is its own worker, and that one compresses its own files.
SERVE_OBJECTS := $(call objects,$(wildcard descriptors/formats/worker/program/*.c))
$(BUILD)/tests/unit/test_mesh_worker: $(SERVE_OBJECTS)
$(BUILD)/tests/unit/test_mesh_worker: private TEST_LIBS += $(SERVE_OBJECTS)
$(BUILD)/tests/unit/test_mesh_gltf: private TEST_LIBS += -lmeshoptimizer
