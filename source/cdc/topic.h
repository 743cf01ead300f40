/* Derives a topic's columns and key from the schema registry alone, for a topic that has no records
 * yet. It uses the default subjects, TOPIC-value and TOPIC-key. Confined to the registry's
 * thread. */
#ifndef SOURCE_CDC_TOPIC_H
#define SOURCE_CDC_TOPIC_H

#include "schema/key.h"
#include "schema/registry/registry.h"
#include "source/cdc/plan.h"

/* Fills an empty layout and an empty key as the topic's first change would; free both also after a
 * failure. The key stays empty if neither the `key` setting nor a subject gives it. Fails with
 * BASE_INVALID if the registry has no usable schema for the value, or if that lacks a key column.
 */
BASE_MUST_USE bool source_topic_describe(schema_registry *registry, const char *topic,
                                         const schema_options *options, schema_layout *layout,
                                         schema_key *key, base_error *err);

/* Fills a zeroed plan for the topic's values, which must be freed also after a failure. */
BASE_MUST_USE bool source_topic_plan(schema_registry *registry, const char *topic,
                                     const schema_options *options, source_plan *plan,
                                     base_error *err);

#endif
