/* The model's vectors for objects that are stored already.
 *
 * Computing them can take hours, so a reindex does it first, in short transactions that put them in
 * the table `staged`. Its last transaction takes them from there, and empties the table. */
#ifndef PIVOTDB_STAGING_H
#define PIVOTDB_STAGING_H

#include "db/model/embed.h"
#include "db/objects/manifest.h"
#include "db/storage/txn.h"

/* Stages the vectors that a reindex to `settings` will need and that are not staged yet. Progress
 * counts their views. What is finished stays, also after a failure. */
status staging_run(pvdb *db, const pvdb_settings *settings, const pvdb_work *work);

/* Fills in all views of an object of `from`: with what is staged, or else from its sources. */
status staging_take(embed_target out, const manifest *listed, const pvdb_txn *from);

#endif
