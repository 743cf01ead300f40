/* Turns one table's Kafka records into changes. Confined to the registry's thread. */
#ifndef SOURCE_CDC_DECODER_H
#define SOURCE_CDC_DECODER_H

#include "schema/event.h"
#include "schema/key.h"
#include "schema/registry/registry.h"

typedef struct schema_decoder schema_decoder;

/* Borrows all three. The first change fills in `key` if it is empty. */
schema_decoder *schema_decoder_new(schema_registry *registry, const schema_options *options,
                                   schema_key *key);
/* Accepts NULL. */
void schema_decoder_free(schema_decoder *decoder);

/* The events last until the next call. A heartbeat or a message has none. A null value is read as a
 * flat format's delete, which has no layout and no origin. An unreadable record is BASE_INVALID;
 * after any other failure the same record may be tried again. */
BASE_MUST_USE bool schema_decode(schema_decoder *decoder, const schema_record *record,
                                 schema_events *events, base_error *err);

/* Whether a header has the other key of a key change. *key lasts until the next call. */
bool schema_decode_link(schema_decoder *decoder, const schema_record *record, base_bytes name,
                        base_bytes value, base_bytes *key);

/* A follower decodes on another thread, beside its leader, with the plans that the leader had when
 * it was last briefed. It fails on a record that needs any other. The caller owns *follower, which
 * stays NULL until the table has a key, and must not be used once the leader is gone. */
void schema_decoder_brief(const schema_decoder *leader, schema_decoder **follower);

/* A copy that borrows only from the arena, and its layouts from the decoder. */
const schema_events *schema_events_keep(schema_events events, base_arena *arena);

#endif
