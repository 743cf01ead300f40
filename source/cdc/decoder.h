/* Turns one table's Kafka records into changes. Confined to the registry's thread. */
#ifndef SOURCE_CDC_DECODER_H
#define SOURCE_CDC_DECODER_H

#include "schema/event.h"
#include "schema/key.h"
#include "schema/registry/registry.h"

typedef struct source_decoder source_decoder;

/* Borrows all three. The first change fills in `key` if it is empty. */
source_decoder *source_decoder_new(schema_registry *registry, const schema_options *options,
                                   schema_key *key);
/* Accepts NULL. */
void source_decoder_free(source_decoder *decoder);

/* The events last until the next call. A heartbeat or a message has none. A null value is read as a
 * flat format's delete, which has no layout and no origin. An unreadable record is BASE_INVALID;
 * after any other failure the same record may be tried again. */
BASE_MUST_USE bool source_decode(source_decoder *decoder, const schema_record *record,
                                 schema_events *events, base_error *err);

/* Whether a header has the other key of a key change. *key lasts until the next call. */
bool source_decode_link(source_decoder *decoder, const schema_record *record, base_bytes name,
                        base_bytes value, base_bytes *key);

/* A worker decoder runs on another thread, beside its primary, with the plans that the primary had
 * when their plans were last synced. It fails on a record that needs any other. The caller owns
 * *worker_decoder, which stays NULL until the table has a key, and must not be used once the
 * primary is gone. */
void source_decoder_sync_plans(const source_decoder *primary, source_decoder **worker_decoder);

/* A copy that borrows only from the arena, and its layouts from the decoder. */
const schema_events *source_events_keep(schema_events events, base_arena *arena);

#endif
