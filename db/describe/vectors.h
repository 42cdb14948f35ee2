/* The caller's own vectors, from the inputs to an object's views and back. */
#ifndef PIVOTDB_VECTORS_H
#define PIVOTDB_VECTORS_H

#include "db/describe/description.h"

typedef struct {
    const pvdb_input *input; /* NULL if this vector was not given */
    size_t index;            /* of the input */
    pvdb_vectors array;
    float *owned; /* the values, if they were read from a file */
} given_array;

/* A request's inputs, sorted into arrays and the rest. */
typedef struct {
    stored_settings how; /* the request's, without the vectors that were not given */
    given_array arrays[PVDB_MAX_VECTORS]; /* for each given vector of `how`, in order */
    buffer others;                        /* of pvdb_input: the pictures or the mesh */
    uint32_t rows;                        /* the most that any array has */
} sorted_inputs;

/* Reads the arrays, and checks their names and dimensions. The result must be freed whatever this
 * returns. */
status inputs_sort(sorted_inputs *out, const describe_request *request);
void inputs_free(sorted_inputs *inputs);

/* Checks the arrays' rows and values, and stores them in `count` views of the layout. */
status vectors_store(uint8_t *views, uint32_t count, const feature_layout *layout,
                     const sorted_inputs *from);

/* Identifies the given vectors of one view. */
pvdb_content_id vectors_id_of_view(const uint8_t *view, const feature_layout *layout,
                                   uint64_t seed);

/* Makes the given vectors of the views a part of the content that the manifest identifies. */
status vectors_identify(pvdb_description *self, span views);

#endif
