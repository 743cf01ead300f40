/* Enters rows that are as of one date's end in the journal. Confined to the thread that has the
 * table. */
#ifndef ADMIN_IMPORT_DATE_IMPORT_H
#define ADMIN_IMPORT_DATE_IMPORT_H

#include "admin/import/loader.h"

/* With `full`, every other key closes. If the chain is known to hold exactly the rows of `before`
 * until then, give that, and only the differences are kept; else NULL. */
BASE_MUST_USE bool admin_import_date(admin_importer *importer, admin_load *load, admin_load *before,
                                     bool full, base_error *err);

#endif
