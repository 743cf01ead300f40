/* Reads a record's key or value: finds its schema, compiles a plan the first time, and runs it. */
#ifndef SOURCE_CDC_PAYLOAD_READER_H
#define SOURCE_CDC_PAYLOAD_READER_H

#include "base/map.h"
#include "schema/registry/registry.h"
#include "source/cdc/plan_runner.h"

typedef struct {
    base_buffer key;  /* the id, the version's number and the topic */
    base_bytes topic; /* borrowed from that */
    const schema_registered *registered;
    schema_plan plan;
    char *problem; /* why the schema cannot serve, or NULL */
} schema_planned;

/* Zero it, then set the first three. Confined to the registry's thread. Without a registry, it is
 * confined to any one thread, and has only the plans that it has borrowed. */
typedef struct {
    schema_part part;
    schema_registry *registry;
    const schema_options *options;

    /* The last datum, until the next is read. */
    const schema_plan *plan;
    schema_runner found;

    uint8_t prefix[5]; /* of the last datum, if that framing was Confluent's usual one */
    const schema_planned *prefixed; /* its plan, or else NULL */
    base_buffer key;
    base_map plan_numbers;
    BASE_ARRAY(schema_planned *) plans;
} schema_datum;

/* Sets *framed to false, and succeeds, if the payload names no schema. It is a part of
 * the record, or else a header's value, for which `headers` is NULL. */
BASE_MUST_USE bool schema_datum_decode(schema_datum *datum, const schema_record *record,
                                       base_bytes payload, const schema_headers *headers,
                                       bool *framed, base_error *err);

/* Borrows the plans that `leader` has compiled since the last call. */
void schema_datum_borrow(schema_datum *datum, const schema_datum *leader);

void schema_datum_free(schema_datum *datum);

#endif
