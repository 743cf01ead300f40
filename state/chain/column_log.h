/* The part of the source catalog that tells how each origin's columns changed, in the log's order:
 * its DDL, and how far each substream reached on each date. A layout that returns has the substream
 * that it had before, so only the latter shows that. Pure. */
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

/* The last in the log of a substream's rows of one date. */
typedef struct {
    uint32_t substream;
    /* Of an incremental snapshot's reads, which need not have all of the table's columns. */
    bool read;
    base_date date;
    state_stamp stamp;
    state_stamp_fields fields; /* of that stamp, since every row is compared with them */
} state_latest_row;

typedef BASE_ARRAY(state_latest_row) state_latest_rows;

/* Empty when zeroed. */
typedef struct {
    BASE_ARRAY(state_column_ddl) ddl;
    state_latest_rows latest_rows; /* sorted by substream, `read` and date */
    size_t recent;                 /* the latest row that was raised last */
    /* So many substreams come from a version that kept no such log. What it published stands. */
    uint32_t unlogged_substreams;
} state_column_log;

void state_column_ddl_free(state_column_ddl *ddl);

void state_column_log_free(state_column_log *log);

#endif
