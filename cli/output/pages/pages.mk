# The assembler includes the style sheet, so the compiler does not list it as a dependency.
$(BUILD)/obj/cli/output/pages/page.o: cli/output/pages/style.css

TEST_PACKAGES += chromium
