/* Writing an object's stored files back. */
#ifndef PIVOTDB_CLI_SHOW_EXTRACT_H
#define PIVOTDB_CLI_SHOW_EXTRACT_H

#include "cli/output/object.h"

/* Writes all the files into `folder`, which is created if need be, or else none of them. Whatever
 * the stored names are, nothing is written elsewhere and nothing is overwritten. */
exit_status show_extract(text_list *written, pvdb_txn *txn, const pvdb_object *object,
                         vector_list vectors, const char *folder);

#endif
