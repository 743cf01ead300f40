/* Builds a table's lost or damaged state anew from its published files. The caller has locked the
 * table. Confined to the runtime's thread. */
#ifndef ADMIN_REPAIR_RESTORE_H
#define ADMIN_REPAIR_RESTORE_H

#include "admin/repair/repair.h"

/* Begins the repair, and commits it only if the state is not sound. */
BASE_MUST_USE bool admin_restore(admin_repair *repair, table_runtime *runtime, const char *table,
                                 base_error *err);

#endif
