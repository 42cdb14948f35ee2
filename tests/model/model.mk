# Tests of the model. check-model uses a tiny generated one and no network. check-real-model, which
# CI runs, downloads SigLIP 2 (1.5 GB), and is reported as skipped if the hub cannot be reached.
.PHONY: check-model check-real-model bench-model

check: check-model
check-model: all python $(BUILD)/tests/sample/make-sample
	$(WITH_PACKAGE) $(PYTEST) tests/model $(PYTEST_FLAGS)

check-real-model: all python $(BUILD)/tests/sample/make-sample
	$(WITH_PACKAGE) $(PYTEST) tests/model/real_model.py $(PYTEST_FLAGS)

# Not a part of `make bench`, since its peers take gigabytes.
MODEL_BENCH := $(BUILD)/model-bench
bench-model: all python
	$(PYTHON) -m venv $(MODEL_BENCH)
	$(MODEL_BENCH)/bin/pip install -q torch transformers pillow onnx onnxruntime openvino
	$(WITH_PACKAGE) $(MODEL_BENCH)/bin/python -B tests/model/peers.py $(MODEL_BENCH) \
		$(SHARED)/data/photos
