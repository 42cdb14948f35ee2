/* Zstandard frames. Both functions append to `out`. A frame may refer to a `base`, bytes that both
 * sides have, and then takes little more space than what differs from those. */
#ifndef PIVOTDB_COMPRESSION_H
#define PIVOTDB_COMPRESSION_H

#include "base/bytes.h"

status frame_compress(buffer *out, span bytes, span base);

/* Fails with STATUS_DAMAGED, and no message, unless `frame` is one. */
status frame_expand(buffer *out, span frame, span base);

#endif
