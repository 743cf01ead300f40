/* Lays out a plan's steps for the fields that a format asks for. */
#ifndef SOURCE_CDC_PLANNER_H
#define SOURCE_CDC_PLANNER_H

#include "source/cdc/plan.h"

/* The top record, or a record that is one of its fields. */
typedef struct {
    const schema_node *node; /* NULL if there is no such record */
    schema_step *steps;      /* for each field */
} schema_scope;

typedef struct {
    schema_plan *plan;
    const schema_options *options;
    const schema_field *root;
    schema_scope top;
    schema_scope *inner; /* for each field of the top record */
} schema_planner;

/* `root` must be a record. */
void schema_planner_start(schema_planner *planner, const schema_field *root,
                          const schema_options *options, schema_plan *plan);
/* Writes the steps into the plan and releases the planner. */
void schema_planner_finish(schema_planner *planner);

/* The record in a top field. Its `node` is NULL if there is none. */
schema_scope schema_planner_enter(schema_planner *planner, const char *name);

/* Each returns the slot of a field, or 0 if there is none. Names match exactly, else in any case.
 */
schema_slot schema_planner_want(schema_planner *planner, schema_scope scope, const char *name,
                                schema_action action);
/* Takes NAME, which is looked up in `row` and then at the top, or RECORD.NAME. */
schema_slot schema_planner_want_path(schema_planner *planner, schema_scope row, const char *path);

/* Makes a field the next column. Add the columns before wanting anything else. */
void schema_planner_add_column(schema_planner *planner, schema_scope scope, size_t field);

#endif
