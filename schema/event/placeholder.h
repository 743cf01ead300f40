/* Debezium's stand-in for a large value that did not change, in each form that it takes. */
#ifndef SCHEMA_EVENT_PLACEHOLDER_H
#define SCHEMA_EVENT_PLACEHOLDER_H

#include "schema/avro/tree.h"

/* Both take the whole value as Avro encodes it. */
bool schema_is_placeholder(const schema_node *node, base_bytes encoded, base_bytes placeholder);

/* A string or bytes must end in the placeholder's last byte, or in the brace of an hstore. */
static inline bool schema_may_be_placeholder(base_bytes encoded, base_bytes placeholder)
{
    return encoded.size > placeholder.size &&
           (encoded.data[encoded.size - 1] == placeholder.data[placeholder.size - 1] ||
            encoded.data[encoded.size - 1] == '}');
}

#endif
