/* Decodes one Avro datum by its compiled steps (plan.h): one pass fills the plan's slots and
 * encodes its columns as a row. Confined to one thread. */
#ifndef SOURCE_CDC_PLAN_RUNNER_H
#define SOURCE_CDC_PLAN_RUNNER_H

#include "source/cdc/placeholder.h"
#include "source/cdc/plan.h"

/* Zero it, then fill in `placeholder`, which it owns. */
typedef struct {
    source_placeholder placeholder;

    /* What the last run found. It borrows nothing from the datum, and lasts until the next run. */
    schema_value *values; /* by slot */
    base_buffer row;
    bool partial; /* the row has SCHEMA_MISSING values */

    size_t value_capacity;
    size_t room; /* bytes reserved in `copy`, and in `row` again after each bounds-checked step */
    base_buffer copy;
    schema_walk walk;
} source_plan_runner;

/* Returns what is wrong with the datum, or NULL. */
const char *source_runner_run(source_plan_runner *runner, const source_plan *plan,
                              base_bytes datum);

void source_runner_free(source_plan_runner *runner);

#endif
