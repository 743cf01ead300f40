/* Enters the DDL that concerns a table in its roster. Confined to the intake's thread. */
#ifndef TABLE_STATEMENTS_H
#define TABLE_STATEMENTS_H

#include "config/routes.h"
#include "table/ddl_log.h"
#include "table/ingest_context.h"

/* The log of an origin's source, or NULL if the origin's format names no source. */
consumer_ddl_log *consumer_origin_ddl(const consumer_intake *intake, uint32_t origin,
                                      consumer_ddl_logs *logs);

/* Looks at the statements again if there are new ones, or new origins that they may name. Returns
 * the time to which all of the table's logs have been read. */
int64_t consumer_apply_ddl(consumer_intake *intake, consumer_ddl_logs *logs,
                           const consumer_routes *routes);

#endif
