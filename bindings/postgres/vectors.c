/* The caller's vectors, between SQL's arrays and descriptions. On their way in they become a NumPy
 * file, so that they travel and combine with pictures as any other file does. */
#include "bindings/postgres/extension.h"

#include <catalog/pg_type.h>

#ifdef WORDS_BIGENDIAN
#define NPY_DOUBLE ">f8"
#else
#define NPY_DOUBLE "<f8"
#endif

/* (vectors): a float8[] of one vector, or of one for each view, as a .npy file of version 1.0. */
SQL_FUNCTION(pivotdb_npy)
{
    ArrayType *const array = DatumGetArrayTypeP(not_null(fcinfo->args[0], "vectors"));
    const int depth = ARR_NDIM(array);
    if (array_contains_nulls(array))
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                errmsg("vectors cannot contain NULL"));
    if (depth != 1 && depth != 2)
        ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
                errmsg("vectors are an array of one or two dimensions, and this has %d", depth));
    const int rows = depth == 2 ? ARR_DIMS(array)[0] : 1, columns = ARR_DIMS(array)[depth - 1];
    enum { HEADER = 118 }; /* with the 10 bytes before it, a multiple of 64 */
    StringInfoData out;
    pq_begintypsend(&out);
    pq_sendbytes(&out, (const char[]){'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER, 0}, 10);
    appendStringInfo(&out, "%-*s\n", HEADER - 1,
                     psprintf("{'descr': '" NPY_DOUBLE
                              "', 'fortran_order': False, 'shape': (%d, %d)}",
                              rows, columns));
    pq_sendbytes(&out, ARR_DATA_PTR(array), rows * columns * (int)sizeof(double));
    PG_RETURN_BYTEA_P(pq_endtypsend(&out));
}

/* (description, name): a real[] with a row for each view. */
SQL_FUNCTION(pivotdb_vectors)
{
    description_decode(fcinfo->args[0]);
    require(pvdb_description_vectors(&held.vectors, held.description, c_string(fcinfo->args[1])));
    int sizes[] = {(int)held.vectors->rows, (int)held.vectors->dimensions}, firsts[] = {1, 1};
    const size_t count = (size_t)held.vectors->rows * held.vectors->dimensions;
    Datum *const elements = palloc(count * sizeof *elements);
    for (size_t index = 0; index < count; index++)
        elements[index] = Float4GetDatum(held.vectors->values[index]);
    PG_RETURN_ARRAYTYPE_P(construct_md_array(elements, NULL, 2, sizes, firsts, FLOAT4OID,
                                             sizeof(float), true, TYPALIGN_INT));
}
