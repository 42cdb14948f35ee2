/* The caller's inputs: their names, their bytes, and whether they are pictures, a mesh or arrays.
 */
#ifndef PIVOTDB_INPUT_H
#define PIVOTDB_INPUT_H

#include "db/describe/vectors.h"

/* Why an array cannot be taken. */
extern const char no_vectors_message[];

status input_check(const pvdb_input *input);

/* What the view is called; "" if nothing. */
const char *input_name(const pvdb_input *input);

/* The contents of an input that is a file, on disk or in memory. */
status input_read(buffer *out, const pvdb_input *input);

/* Puts the input's path or name in front of a failure's message. */
status input_blame(status result, const pvdb_input *input, size_t index);

/* What a file is meant to be. `format` is set as by image_format. */
pvdb_file_type input_type(const char **format, const char *name, span head);

/* Describes a lone input as a mesh. `file` has its contents, if it is a file, and is taken over. */
status describe_mesh(pvdb_description *self, const describe_request *request,
                     const sorted_inputs *arrays, buffer *file);

/* Extracts the view descriptors of one picture, and frees it. */
status describe_view(uint8_t *stored, const feature_layout *layout, image *view);

#endif
