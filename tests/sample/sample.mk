# The sample generator. Every test program can call it, and make-sample writes it out as files.
SAMPLE_SOURCES := $(filter-out %/make-sample.c,$(wildcard tests/sample/*.c))
MAKE_SAMPLE := $(BUILD)/tests/sample/make-sample

$(BUILD)/obj/support.a: $(call objects,$(SAMPLE_SOURCES))

# Linked without cmocka, which the demo does not install.
$(MAKE_SAMPLE): $(call objects,$(wildcard tests/sample/*.c)) $(BUILD)/obj/internal.a
	@mkdir -p $(@D)
	$(LINK) $^ $(LIB_LIBS)

check-cli: $(MAKE_SAMPLE)
