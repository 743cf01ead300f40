/* Reads the DDL of a table's sources, for a command that works without the service. Confined to the
 * thread that has the table. */
#ifndef ADMIN_REPAIR_DDL_REPLAY_H
#define ADMIN_REPAIR_DDL_REPLAY_H

#include "table/table.h"

/* Enters the statements that concern the table in its ingest stage's source catalog. */
BASE_MUST_USE bool admin_replay_ddl(table_handle *table, base_error *err);

#endif
