/* Where the columns of a table's key are in a plan. This is worked out once for each schema, and
 * the first schema defines the key. Pure. */
#ifndef SOURCE_CDC_KEY_BINDING_H
#define SOURCE_CDC_KEY_BINDING_H

#include "schema/key.h"
#include "source/cdc/plan.h"

typedef struct {
    const source_plan *plan; /* borrowed; NULL while it is bound to none */
    source_slot slots[SCHEMA_KEY_COLUMNS_MAX];
} source_key_binding;

/* Fills an empty key with the row's columns that a Kafka key has or, if that is NULL, that the
 * `key` setting names. Here and below, a failure is BASE_INVALID. */
BASE_MUST_USE bool source_define_key(schema_key *key, const schema_options *options,
                                     const source_plan *row, const source_plan *kafka_key,
                                     base_error *err);

/* Each of these defines the key if it is empty. */

/* To a row, for a table that has the `key` setting. */
BASE_MUST_USE bool source_bind_row_key(source_key_binding *binding, schema_key *key,
                                       const schema_options *options, const source_plan *row,
                                       base_error *err);
/* To a Kafka key. `row` is the plan of its record's value, or NULL for a tombstone. */
BASE_MUST_USE bool source_bind_kafka_key(source_key_binding *binding, schema_key *key,
                                         const schema_options *options, const source_plan *plan,
                                         const source_plan *row, base_error *err);

#endif
