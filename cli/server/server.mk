# The assembler includes the page's files, so the compiler does not list them as dependencies.
$(BUILD)/obj/cli/server/page_files.o: $(wildcard cli/server/page/*) cli/output/pages/style.css

PACKAGES += libmicrohttpd-dev

