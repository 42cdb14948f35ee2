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

$(BUILD)/tests/unit/test_image_formats: private TEST_LIBS += -lheif -ltiff -lwebpmux -lwebp -llcms2
