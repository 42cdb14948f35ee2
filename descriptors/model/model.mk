# Pretrained models. The plug-in links the two large libraries, and is built if they are installed.
# libcurl and libcrypto are loaded when a model is downloaded.
PACKAGES += libcurl4-openssl-dev libssl-dev
OPTIONAL_PACKAGES += g++ libdnnl-dev libsentencepiece-dev
LIB_LIBS += -lutf8proc

$(BUILD)/obj/descriptors/model/squeeze.o: FILE_FLAGS = -O3

MODEL_PLUGIN := $(BUILD)/pivotdb-model.so
MODEL_HEADERS := dnnl.h sentencepiece_processor.h
ifneq ($(shell $(CXX) $(CPPFLAGS) -xc++ -M $(MODEL_HEADERS:%=-include %) /dev/null 2>/dev/null),)
LIBEXEC += $(MODEL_PLUGIN)
endif

$(MODEL_PLUGIN): $(call objects,descriptors/model/program/backend.cpp)
	$(LINK_CXX) -shared $^ -ldnnl -lsentencepiece -fopenmp
