/* Brings rows from files into a table: a first load, a repair, daily snapshots or a whole chain.
 * The caller has the table on loan. Confined to the site's thread. */
#ifndef ADMIN_IMPORT_IMPORT_H
#define ADMIN_IMPORT_IMPORT_H

#include "admin/import/options.h"
#include "admin/repair/repair.h"
#include "source/file/file.h"

/* Begins the repair, and performs it unless it is a dry run. Free the notes also after a failure,
 * which they may explain. */
BASE_MUST_USE bool consumer_import(consumer_repair *repair, consumer_site *site, const char *table,
                                   const consumer_import_options *options,
                                   consumer_import_outcome *outcome, base_error *err);

#endif
