# Sources and patches are compressed.
PACKAGES += libzstd-dev
LIB_LIBS += -lzstd
