/* Enters the versions of an existing zipper table in the journal, as the changes that make them.
 * Confined to the thread that has the table. */
#ifndef ADMIN_IMPORT_CHAIN_IMPORT_H
#define ADMIN_IMPORT_CHAIN_IMPORT_H

#include "admin/import/loader.h"

/* Notes the chains that are broken, and refuses any that are crossed. Gives the dates that it
 * covers. */
BASE_MUST_USE bool admin_import_chain(admin_importer *importer, admin_load *load, base_date *first,
                                      base_date *last, base_error *err);

#endif
