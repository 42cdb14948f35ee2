/* Reading numbers with a decimal point, whatever the host program's locale. */
#ifndef PIVOTDB_DECIMAL_H
#define PIVOTDB_DECIMAL_H

#include <locale.h>
#include <stdlib.h>

/* As strtod. Asking for the "C" locale allocates nothing, so it cannot fail. */
static inline double decimal_read(const char *text, char **end)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const double value = strtod_l(text, end, plain);
    freelocale(plain);
    return value;
}

#endif
