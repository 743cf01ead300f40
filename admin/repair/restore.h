/* Builds a table's lost or damaged state anew from its published files. The caller has the table on
 * loan. Confined to the site's thread. */
#ifndef ADMIN_REPAIR_RESTORE_H
#define ADMIN_REPAIR_RESTORE_H

#include "admin/repair/repair.h"

/* Begins the repair, and performs it only if the state is not sound. */
BASE_MUST_USE bool consumer_restore(consumer_repair *repair, consumer_site *site, const char *table,
                                    base_error *err);

#endif
