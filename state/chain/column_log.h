/* The history of each source table's columns: its DDL, and the last row of each schema on each
 * date. If the columns change from A to B and back to A, the later rows rejoin A's substream, so
 * without DDL only those last rows show the return. A part of the source catalog. Pure. */
#ifndef STATE_CHAIN_COLUMN_LOG_H
#define STATE_CHAIN_COLUMN_LOG_H

#include "base/date.h"
#include "schema/ddl/statement.h"
#include "state/chain/stamp.h"

/* One clause of an ALTER TABLE. Owns its strings; the names are in lower case. */
typedef struct {
    uint32_t origin;
    base_date date;
    state_stamp stamp;
    schema_ddl_verb verb;
    char *column, *new_column;
    schema_ddl_default default_kind;
    char *constant;
} state_column_ddl;

/* Of a substream's rows on one date, the one that comes last in the source's log. */
typedef struct {
    uint32_t substream;
    /* The rows are an incremental snapshot's, which need not have all of the table's columns. */
    bool read;
    base_date date;
    state_stamp stamp;
    state_stamp_fields fields; /* `stamp` decoded, since every row is compared with it */
} state_latest_row;

typedef BASE_ARRAY(state_latest_row) state_latest_rows;

/* Empty when zeroed. */
typedef struct {
    BASE_ARRAY(state_column_ddl) ddl;
    state_latest_rows latest_rows; /* sorted by substream, `read` and date */
    size_t recent;                 /* index of the latest row used last, which is tried first */
    /* The substreams below this number were made by a version that kept no column log. The dates
     * that it published must not change. */
    uint32_t unlogged_substreams;
} state_column_log;

void state_column_ddl_free(state_column_ddl *ddl);

void state_column_log_free(state_column_log *log);

#endif
