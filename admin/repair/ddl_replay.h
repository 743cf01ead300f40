/* Reads the DDL of a table's sources, for a command that works without the service. Confined to the
 * thread that has the table. */
#ifndef ADMIN_REPAIR_DDL_REPLAY_H
#define ADMIN_REPAIR_DDL_REPLAY_H

#include "table/table.h"

/* Enters the statements that concern the table in its intake's roster. */
BASE_MUST_USE bool consumer_reread_ddl(consumer_table *table, base_error *err);

#endif
