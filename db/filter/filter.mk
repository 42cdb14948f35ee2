# LIKE folds case by Unicode's tables.
LIB_LIBS += -lutf8proc
