# Spreadsheets, the patterns of --group, and accents in names. libzip is loaded for the first .npz.
PACKAGES += libzip-dev
LIB_LIBS += -lcsv -lpcre2-8 -lutf8proc
