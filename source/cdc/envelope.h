/* Recognises the CDC envelope of an Avro schema (Debezium, flattened, GoldenGate, TiCDC), and finds
 * its fields by name. A new source format goes here. Any thread may call it, with a plan of its
 * own. */
#ifndef SOURCE_CDC_ENVELOPE_H
#define SOURCE_CDC_ENVELOPE_H

#include "source/cdc/plan.h"

/* Fills a zeroed plan, which borrows the tree and must be freed also after a failure. */
BASE_MUST_USE bool source_plan_value(const schema_tree *tree, const schema_options *options,
                                     source_plan *plan, base_error *err);

/* The key's fields become the plan's columns. A primitive key is read into slot 1, and has no
 * name. */
void source_plan_key(const schema_tree *tree, const schema_options *options, source_plan *plan);

#endif
