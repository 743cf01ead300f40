/* Finds the key of a change: in the Kafka key, or in the columns that the `key` setting names.
 * Confined to the registry's thread. */
#ifndef SOURCE_CDC_KEY_EXTRACTOR_H
#define SOURCE_CDC_KEY_EXTRACTOR_H

#include "source/cdc/key_binding.h"
#include "source/cdc/payload_reader.h"

/* Zero it, then set `key` and prepare `reader`. */
typedef struct {
    schema_key *key; /* the table's; the first change defines it if it is empty */
    source_payload_reader reader;

    source_key_binding in_row, in_key; /* for the last plans that were met */

    base_buffer encoded, old_encoded;
} source_key_extractor;

/* Sets the key of a put or a delete, and what belongs to a key change. `value` is the record's
 * value as it was read, or NULL for a tombstone. The event borrows its keys until the next call. */
BASE_MUST_USE bool source_key_extractor_find(source_key_extractor *extractor,
                                             const schema_record *record,
                                             const source_payload_reader *value,
                                             schema_event *event, base_error *err);

/* Whether a header is one of those that tie the halves of a key change, and has a key that can be
 * read. *key lasts until the next call. */
bool source_key_extractor_read_link(source_key_extractor *extractor, const schema_record *record,
                                    base_bytes name, base_bytes value, base_bytes *key);

void source_key_extractor_free(source_key_extractor *extractor);

#endif
