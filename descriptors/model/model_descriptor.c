/* The model's vectors are stored and compared like those that callers give, under cosine. */
#include "descriptors/model/model_descriptor.h"

#include "descriptors/vector/vector.h"

const descriptor_type model_descriptor = {
    .name = "model",
    .version = 1, /* also raised when the model is shown other pixels of a picture or a mesh */
    .parts = 1,
    .unit = 1,
    .scales = {0.073}, /* on the Princeton training half */
    .vector = &float_vector_methods,
};
