/* Imports rows that show a table as of one date, by adding them to the journal. Confined to the
 * thread that has the table. */
#ifndef ADMIN_IMPORT_DATE_IMPORT_H
#define ADMIN_IMPORT_DATE_IMPORT_H

#include "admin/import/loader.h"

/* With `full`, every key that the files lack is closed. If the chain is known to hold exactly the
 * rows of `before` until this date, pass that load, and only the differences are stored; else
 * NULL. */
BASE_MUST_USE bool admin_import_date(admin_importer *importer, admin_load *load, admin_load *before,
                                     bool full, base_error *err);

#endif
