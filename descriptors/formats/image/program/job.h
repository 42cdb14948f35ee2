/* What the picture workers share. A job's process exits when it is done, so nothing is freed. */
#ifndef PIVOTDB_PICTURE_JOB_H
#define PIVOTDB_PICTURE_JOB_H

#include "descriptors/formats/image/workers.h"

/* Checks the pixel limit, and allows the process the time and memory for a picture of this size. */
status job_admit(uint32_t width, uint32_t height);

/* Divides the colours of an RGBA picture by the alpha that they were multiplied with. */
void job_unpremultiply(image *picture);

/* A worker_job that runs `decode`. */
status job_run(picture_decoder *decode, buffer *reply, span options, span file);

#endif
