/* Public option structs end with reserved words, into which later versions grow. A word that is not
 * zero is an option that this version would ignore, or a struct that was never initialised. */
#ifndef PIVOTDB_RESERVED_H
#define PIVOTDB_RESERVED_H

#include "base/bytes.h"

static inline status reserved_check(const uint64_t *words, size_t count)
{
    for (size_t index = 0; index < count; index++)
        if (words[index])
            return FAIL(STATUS_INVALID, "the options' reserved words are not zero: start from "
                                        "`= {0}`, or link with a newer pivotdb");
    return STATUS_OK;
}

/* For a pointer, which may be NULL, to any struct with a member `reserved`. */
#define RESERVED_CHECK(options)                                                                    \
    ((options) ? reserved_check((options)->reserved, COUNT_OF((options)->reserved)) : STATUS_OK)

#endif
