# The workers and the plug-in, and the libraries of the decoders.

# ---- Workers, and the mesh formats ----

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

PACKAGES += g++ libassimp-dev libexpat1-dev libdraco-dev libmeshoptimizer-dev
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

# ---- Picture formats ----

# The picture formats beyond PNG and JPEG. Little CMS and libwebp are loaded on first use. libheif
# and libtiff each run in a worker, which is left out where the library's headers are missing.
PACKAGES += liblcms2-dev libwebp-dev libheif-dev libtiff-dev
PICTURE_PROGRAM := descriptors/formats/image/program
LIBEXEC += $(if $(call has_header,libheif/heif.h),$(BUILD)/pivotdb-heif-worker) \
	$(if $(call has_header,tiffio.h),$(BUILD)/pivotdb-tiff-worker)

$(BUILD)/pivotdb-heif-worker $(BUILD)/pivotdb-tiff-worker: $(BUILD)/pivotdb-%-worker: \
		$(call objects,$(PICTURE_PROGRAM)/%.c $(PICTURE_PROGRAM)/job.c $(WORKER_CORE) base/simd/simd.c \
		$(addprefix descriptors/image/,image.c resample.c pixels.simd.c))
	$(LINK) -Wl,-z,now $^ -l$* -lm

# ---- Models ----

# Pretrained models. The plug-in links the two large libraries, and is built if they are installed.
# libcurl and libcrypto are loaded when a model is downloaded.
PACKAGES += libcurl4-openssl-dev libssl-dev
OPTIONAL_PACKAGES += g++ libdnnl-dev libsentencepiece-dev

$(BUILD)/obj/descriptors/model/squeeze.o: FILE_FLAGS = -O3

MODEL_PLUGIN := $(BUILD)/pivotdb-model.so
MODEL_HEADERS := dnnl.h sentencepiece_processor.h
ifneq ($(shell $(CXX) $(CPPFLAGS) -xc++ -M $(MODEL_HEADERS:%=-include %) /dev/null 2>/dev/null),)
LIBEXEC += $(MODEL_PLUGIN)
endif

$(MODEL_PLUGIN): $(call objects,descriptors/model/program/backend.cpp)
	$(LINK_CXX) -shared $^ -ldnnl -lsentencepiece -fopenmp
