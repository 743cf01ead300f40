/* Recognises Debezium's unavailable.value.placeholder, sent for a large value that did not change
 * (such as PostgreSQL's TOAST), in each of its encodings. Immutable once built. */
#ifndef SOURCE_CDC_PLACEHOLDER_H
#define SOURCE_CDC_PLACEHOLDER_H

#include "schema/avro/tree.h"

typedef enum {
    SOURCE_PLACEHOLDER_BYTES,
    SOURCE_PLACEHOLDER_TEXT, /* differs only if the bytes are not UTF-8 */
    SOURCE_PLACEHOLDER_HEX,  /* this and the next two are the connector's binary.handling.mode */
    SOURCE_PLACEHOLDER_BASE64,
    SOURCE_PLACEHOLDER_BASE64_URL,
    SOURCE_PLACEHOLDER_HSTORE,
    SOURCE_PLACEHOLDER_UUID, /* only in an array */
    SOURCE_PLACEHOLDER_FORMS,
} source_placeholder_form;

typedef struct {
    base_buffer forms[SOURCE_PLACEHOLDER_FORMS];
    uint8_t last_bytes[64]; /* a filter: bit (last byte % 8) of entry (size % 64), for each form */
} source_placeholder;

/* Takes the setting as the connector does: its text, or hex:DIGITS. False if it gives no bytes.
 * Free the placeholder in either case. */
bool source_placeholder_init(source_placeholder *placeholder, const char *setting);
void source_placeholder_free(source_placeholder *placeholder);

/* Takes the whole value as Avro encodes it. */
bool source_is_placeholder(const source_placeholder *placeholder, const schema_node *node,
                           base_bytes encoded);

/* Rules out nearly every string by its size and its last byte. Reads the byte before an empty one,
 * which in Avro is its length. */
static inline bool source_may_be_placeholder(const source_placeholder *placeholder, base_bytes text)
{
    const uint8_t *end = text.data + text.size;
    return placeholder->last_bytes[text.size % sizeof placeholder->last_bytes] >> end[-1] % 8 & 1;
}

#endif
