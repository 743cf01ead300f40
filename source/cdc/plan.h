/* A schema compiled to a flat list of steps, so that one pass over a record picks out all that is
 * needed. Immutable once built. */
#ifndef SOURCE_CDC_PLAN_H
#define SOURCE_CDC_PLAN_H

#include "schema/avro/walk.h"
#include "schema/event.h"

/* Where a run of the plan leaves a value. Slot 0 is always NULL and stands for a field that the
 * schema lacks; column N is in slot N + 1. */
typedef uint32_t schema_slot;

typedef enum {
    SCHEMA_STEP_SKIP,
    SCHEMA_STEP_RAW,
    SCHEMA_STEP_READ,
    SCHEMA_STEP_COLUMN, /* READ that also knows placeholders, and adds to the row */
    SCHEMA_STEP_ENTER,  /* a record, whose fields are the next `length` steps */
} schema_action;

/* What a runner does for a step without looking at its node. */
typedef enum {
    SCHEMA_SHORTCUT_NONE,
    SCHEMA_SHORTCUT_PASS,
    SCHEMA_SHORTCUT_ENTER,
    SCHEMA_SHORTCUT_SKIP_BOOLEAN,
    SCHEMA_SHORTCUT_SKIP_NUMBER,
    SCHEMA_SHORTCUT_SKIP_SIZED,
    SCHEMA_SHORTCUT_INT,
    SCHEMA_SHORTCUT_LONG,
    SCHEMA_SHORTCUT_BYTES,
    SCHEMA_SHORTCUT_BOOLEAN_COLUMN,
    SCHEMA_SHORTCUT_INT_COLUMN,
    SCHEMA_SHORTCUT_LONG_COLUMN,
    SCHEMA_SHORTCUT_DOUBLE_COLUMN,
    SCHEMA_SHORTCUT_TEXT_COLUMN,
    SCHEMA_SHORTCUT_DATE_COLUMN,
    SCHEMA_SHORTCUT_TIME_COLUMN,
    SCHEMA_SHORTCUT_DECIMAL_COLUMN,
} schema_shortcut;

typedef struct {
    schema_action action;
    int null_branch;
    schema_slot slot;
    uint32_t length;
    const schema_node *node;
    schema_shortcut shortcut;
} schema_step;

typedef enum {
    SCHEMA_LOG_NONE,
    SCHEMA_LOG_MAPPED,     /* numbers, or text with numbers in it */
    SCHEMA_LOG_POSTGRESQL, /* sequence, lsn */
    SCHEMA_LOG_SQLSERVER,  /* commit_lsn, change_lsn, event_serial_no */
    SCHEMA_LOG_ORACLE,     /* commit_scn, scn, txSeq */
    SCHEMA_LOG_BINLOG,     /* file, pos, row */
} schema_log;

typedef struct {
    schema_slot before;   /* its old value, if the `key` setting needs it */
    schema_slot left_out; /* GoldenGate's flag for it */
} schema_column_slots;

typedef struct {
    BASE_ARRAY(schema_step) steps;
    size_t slot_count;

    schema_layout layout;
    schema_layout all_columns; /* with the excluded ones, and no defaults; only with `exclude` */
    base_strings names;        /* of the columns, as the files have them */
    BASE_ARRAY(schema_column_slots) columns;

    bool flat;
    bool ignored;     /* its records are no changes */
    bool mapped_time; /* `time` is not in epoch milliseconds for certain */
    bool flags_left_out;
    schema_log log;
    schema_slot after, op, deleted, snapshot;
    schema_slot time, commit_time, connector_time, modified;
    schema_slot connector, capture_type;
    schema_slot name, database, schema, table;
    schema_slot position[SCHEMA_POSITION_PARTS];
    schema_slot server_id, gtid, transaction, connector_time_us;
    schema_slot ddl; /* of a schema change, which is `ignored` too */
} schema_plan;

/* Call once the steps are complete. */
void schema_plan_finish(schema_plan *plan);

void schema_plan_free(schema_plan *plan);

#endif
