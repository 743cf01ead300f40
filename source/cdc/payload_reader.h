/* Decodes a Kafka record's Avro key or value: looks up its schema, compiles a plan (plan.h) on
 * first use, and runs it. */
#ifndef SOURCE_CDC_PAYLOAD_READER_H
#define SOURCE_CDC_PAYLOAD_READER_H

#include "base/map.h"
#include "schema/registry/registry.h"
#include "source/cdc/plan_runner.h"

typedef struct {
    base_buffer key;  /* the id, the version's number and the topic */
    base_bytes topic; /* points into `key` */
    const schema_registered *registered;
    source_plan plan;
    char *problem; /* why the schema is unusable, or NULL */
} source_cached_plan;

/* Zero it, then set the first three. Confined to the registry's thread. Without a registry, it is
 * confined to any one thread, and has only the plans that it has borrowed. */
typedef struct {
    schema_part part;
    schema_registry *registry;
    const schema_options *options;

    /* The last payload's plan and values, valid until the next is decoded. */
    const source_plan *plan;
    source_plan_runner found;

    uint8_t prefix[5]; /* the last payload's magic byte and schema id, in Confluent's framing */
    const source_cached_plan *prefixed; /* the plan for that prefix, or NULL */
    base_buffer key;
    base_map plan_numbers;
    BASE_ARRAY(source_cached_plan *) plans;
} source_payload_reader;

/* Sets *framed to false, and succeeds, if the payload names no schema. The payload is the record's
 * key or value, or else a header's value, for which `headers` is NULL. */
BASE_MUST_USE bool source_payload_decode(source_payload_reader *reader, const schema_record *record,
                                         base_bytes payload, const schema_headers *headers,
                                         bool *framed, base_error *err);

/* Borrows the plans that `primary` has compiled since the last call. */
void source_payload_share_plans(source_payload_reader *reader,
                                const source_payload_reader *primary);

void source_payload_free(source_payload_reader *reader);

#endif
