# make quality-recognition: how often a photo finds its object or its category.
# RECOGNITION="--tuning cloth" passes arguments; see recognition.c.
.PHONY: quality-recognition

quality-recognition: $(BUILD)/tests/bench/recognition
	$< $(RECOGNITION)
