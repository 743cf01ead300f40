/* Builds the decoding steps (plan.h) for the Avro fields that an envelope format asks for. */
#ifndef SOURCE_CDC_PLANNER_H
#define SOURCE_CDC_PLANNER_H

#include "source/cdc/plan.h"

/* The top record, or a record that is one of its fields. */
typedef struct {
    const schema_node *node; /* NULL if there is no such record */
    source_step *steps;      /* for each field */
} source_scope;

typedef struct {
    source_plan *plan;
    const schema_options *options;
    const schema_field *root;
    source_scope top;
    source_scope *inner; /* for each field of the top record */
} source_planner;

/* `root` must be a record. */
void source_planner_start(source_planner *planner, const schema_field *root,
                          const schema_options *options, source_plan *plan);
/* Writes the steps into the plan and releases the planner. */
void source_planner_finish(source_planner *planner);

/* The record in a top field. Its `node` is NULL if there is none. */
source_scope source_planner_enter(source_planner *planner, const char *name);

/* Each returns the slot of a field, or 0 if there is none. Names match exactly, else in any case.
 */
source_slot source_planner_want(source_planner *planner, source_scope scope, const char *name,
                                source_action action);
/* Takes NAME, which is looked up in `row` and then at the top, or RECORD.NAME. */
source_slot source_planner_want_path(source_planner *planner, source_scope row, const char *path);

/* Makes a field the next column. Add all columns before any call of source_planner_want*, because
 * they take the first slots. */
void source_planner_add_column(source_planner *planner, source_scope scope, size_t field);

#endif
