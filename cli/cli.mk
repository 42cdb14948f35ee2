# What the command needs beyond its sources. Installing it is in packaging/install.mk.

# ---- The demo ----

# A generated sample collection, added and queried. It starts afresh each time.
DEMO := $(BUILD)/demo

# Prints a command as a user would type it, and runs it.
demo_step = @printf '\n$$ %s\n' "$(BUILD)/pivotdb $1" && $(BUILD)/pivotdb $1

.PHONY: demo

demo: packages
	@echo "Building in $(BUILD)/"
	@$(MAKE) --silent all $(MAKE_SAMPLE)
	@echo "Generating photos and meshes in $(DEMO)/"
	@rm -rf $(DEMO)
	@$(MAKE_SAMPLE) $(DEMO)
	$(call demo_step,add $(DEMO)/things.db $(DEMO)/catalogue --meta-csv $(DEMO)/catalogue.csv)
	@printf '\nWhich carton lies on this cluttered table? The first is the cocoa, the second is not stored.'
	$(call demo_step,identify $(DEMO)/things.db $(DEMO)/snapshots --html $(DEMO)/identify.html)
	$(call demo_step,add $(DEMO)/things.db $(DEMO)/photos --labels $(DEMO)/photos.csv)
	$(call demo_step,add $(DEMO)/things.db $(DEMO)/meshes --label-by-folder)
	@printf '\nWhich objects are nearest to this photo? It is mug/mug-1, from a new angle.'
	$(call demo_step,query $(DEMO)/things.db $(DEMO)/queries/mug.jpg -k 5)
	@printf '\nWhich objects look like this stored one?'
	$(call demo_step,query $(DEMO)/things.db --object teapot/teapot-1 -k 5)
	@printf '\nWhich meshes are shaped like this new mug?'
	$(call demo_step,query $(DEMO)/things.db $(DEMO)/queries/mug.stl -k 5)
	@printf '\nOpen %s to see where the carton was found.\n' "$(DEMO)/identify.html"
	@printf 'Go on with: %s\n' "$(BUILD)/pivotdb shell $(DEMO)/things.db"

# ---- Pages ----

# The assembler includes the style sheet, so the compiler does not list it as a dependency.
$(BUILD)/obj/cli/output/pages/page.o: cli/output/pages/style.css

TEST_PACKAGES += chromium

# ---- The server ----

# The assembler includes the page's files, so the compiler does not list them as dependencies.
$(BUILD)/obj/cli/server/page_files.o: $(wildcard cli/server/page/*) cli/output/pages/style.css

PACKAGES += libmicrohttpd-dev
