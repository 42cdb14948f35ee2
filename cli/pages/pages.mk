# The assembler includes the style sheet, so the compiler does not list it as a dependency.
$(BUILD)/obj/cli/pages/page.o: cli/pages/style.css

TEST_PACKAGES += chromium
