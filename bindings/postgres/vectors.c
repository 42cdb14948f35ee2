/* The caller's vectors, between SQL's arrays and descriptions. */
#include "bindings/postgres/extension.h"

#include <catalog/pg_type.h>
#include <utils/memutils.h>

#ifdef WORDS_BIGENDIAN
#define NPY_FLOAT ">f4"
#else
#define NPY_FLOAT "<f4"
#endif

/* On a proxy, the shards' setting `vectors`, which they never change. */
static char *proxy_vectors;

/* From a float8[] of one vector, or of one for each view. */
static pvdb_vectors read_vectors(NullableDatum given)
{
    ArrayType *const array = DatumGetArrayTypeP(not_null(given, "vectors"));
    const int depth = ARR_NDIM(array);
    if (depth != 1 && depth != 2)
        ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
                errmsg("vectors are an array of one or two dimensions, and this has %d", depth));
    const int rows = depth == 2 ? ARR_DIMS(array)[0] : 1, columns = ARR_DIMS(array)[depth - 1];
    size_t count;
    const Datum *const numbers = array_elements(&count, PointerGetDatum(array), "vectors");
    float *const values = palloc(count * sizeof *values);
    for (size_t index = 0; index < count; index++)
        values[index] = (float)DatumGetFloat8(numbers[index]);
    return (pvdb_vectors){values, (uint32_t)rows, (uint32_t)columns};
}

void vectors_forget(void)
{
    if (proxy_vectors)
        pfree(proxy_vectors);
    proxy_vectors = NULL;
}

/* Asking a shard takes longer than describing vectors does, so a proxy asks once. */
static const char *ask_shards_for_vectors(void)
{
    if (proxy_vectors)
        return proxy_vectors;
    SPI_connect();
    SPI_execute("SELECT vectors FROM pivotdb.info()", false, 1);
    const char *const vectors =
        SPI_processed ? SPI_getvalue(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1) : NULL;
    proxy_vectors = vectors ? MemoryContextStrdup(TopMemoryContext, vectors) : NULL;
    SPI_finish();
    return proxy_vectors;
}

/* (vectors, name) */
SQL_FUNCTION(pivotdb_describe_vectors)
{
    const pvdb_vectors vectors = read_vectors(fcinfo->args[0]);
    const pvdb_input input = {.name = c_string(fcinfo->args[1]), .vectors = &vectors};
    const bool proxy = is_proxy();
    const pvdb_settings settings = {.vectors = proxy ? ask_shards_for_vectors() : NULL};
    const pvdb_work work = statement_work();
    require(pvdb_describe_for(&held.description, PVDB_PURPOSE_ADD, proxy ? NULL : shard_open().db,
                              &settings, &input, 1, &work));
    return description_encode(true);
}

/* (vectors): as a NumPy file of version 1.0, which combines with pictures as any other file does.
 */
SQL_FUNCTION(pivotdb_npy)
{
    const pvdb_vectors vectors = read_vectors(fcinfo->args[0]);
    enum { HEADER = 118 }; /* with the 10 bytes before it, a multiple of 64 */
    StringInfoData out;
    pq_begintypsend(&out);
    pq_sendbytes(&out, (const char[]){'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER, 0}, 10);
    appendStringInfo(&out, "%-*s\n", HEADER - 1,
                     psprintf("{'descr': '" NPY_FLOAT
                              "', 'fortran_order': False, 'shape': (%u, %u)}",
                              vectors.rows, vectors.dimensions));
    pq_sendbytes(&out, (const char *)vectors.values,
                 (int)(vectors.rows * vectors.dimensions * sizeof(float)));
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
