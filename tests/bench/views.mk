# make quality-views: the view-selection paper's experiments, and category search.
# make quality-duplicates: the distances behind the default radius for photos.
VIEW_DATA = $(or $(wildcard $(or $(PIVOTDB_SHARED),../shared)/data),\
	$(error $@ needs the data sets in ../shared/data))

.PHONY: quality-views quality-duplicates

quality-views: all
	@$(PYTHON) tests/bench/view_quality.py $(BUILD)/pivotdb $(VIEW_DATA)

quality-duplicates: all
	@.ci/install-packages python3-numpy python3-pil
	@$(PYTHON) tests/bench/duplicate_radius.py $(BUILD)/pivotdb $(VIEW_DATA)
