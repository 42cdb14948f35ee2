# make fuzz [FUZZ_SECONDS=600] [FUZZERS="mesh_file ..."] runs the targets under libFuzzer. Corpora
# and findings stay in build/fuzz; give a finding to its target there to repeat it.
# `make check` runs the quick form of each (drivers/replay.c).
FUZZ_PACKAGES := clang libclang-rt-dev
FUZZERS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS ?= 600
FUZZ_LIBS := $(BUILD)/obj/tests/fuzz/drivers/fail.o $(BUILD)/obj/fuzz-cli.a $(TEST_LIBS)

.PHONY: fuzz check-fuzz

fuzz:
	@.ci/install-packages $(PACKAGES) $(TEST_PACKAGES) $(FUZZ_PACKAGES)
	@$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g' WARNINGS=-w \
		SANITIZE=fuzzer-no-link,address,undefined $(FUZZERS:%=$(BUILD)/fuzz/targets/%.fuzz)

check: check-fuzz
check-fuzz: $(FUZZERS:%=$(BUILD)/replay/%.run)

$(BUILD)/obj/fuzz-cli.a: $(filter-out %/main.o,$(CLI_OBJECTS))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/replay/%.run: $(BUILD)/replay/%
	@$<

$(BUILD)/replay/%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/obj/tests/fuzz/drivers/replay.o \
		$(filter-out -%,$(FUZZ_LIBS))
	@mkdir -p $(@D)
	$(LINK) $(wordlist 1,2,$^) $(FUZZ_LIBS) $(CLI_LIBS)

$(BUILD)/targets/%.fuzz: $(BUILD)/targets/%
	@mkdir -p $<.corpus
	@FUZZ_CORPUS=$<.corpus $< $<.corpus -max_total_time=$(FUZZ_SECONDS) -timeout=20 \
		-malloc_limit_mb=200 -artifact_prefix=$<- >$<.log 2>&1 || { grep -v '^#[0-9]' $<.log; exit 1; }
	@echo "$*: no finding. $$(grep '^Done' $<.log)"

$(BUILD)/targets/%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/obj/tests/fuzz/drivers/libfuzzer.o \
		$(filter-out -%,$(FUZZ_LIBS))
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer $(wordlist 1,2,$^) $(FUZZ_LIBS) $(CLI_LIBS)
