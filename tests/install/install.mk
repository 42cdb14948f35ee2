# Installing does not depend on sanitizers, so it is tested without them alone.
TEST_PACKAGES += cmake dpkg-dev g++ git groff-base pkgconf python3-pip python3-setuptools python3-wheel

.PHONY: check-install

check: $(if $(SANITIZE),,check-install)
check-install: all python $(BUILD)/packaging/pivotdb.1 $(BUILD)/packaging/pivotdb.bash \
		$(BUILD)/tests/sample/make-sample
	$(PYTEST) tests/install $(PYTEST_FLAGS)
