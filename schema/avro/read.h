/* Reads a value of any Avro type as one column's value. A nested one becomes JSON text. */
#ifndef SCHEMA_AVRO_READ_H
#define SCHEMA_AVRO_READ_H

#include "schema/avro/convert.h"

void schema_read_nested(schema_walk *walk, const schema_node *node, schema_value *value);

/* The value borrows from the datum or from the walk's texts. */
static inline void schema_read(schema_walk *walk, const schema_node *node, schema_value *value)
{
    if (node->kind >= SCHEMA_AVRO_RECORD) {
        schema_read_nested(walk, node, value);
        return;
    }
    schema_walk_raw(walk, node, value);
    if (node->logical_type != SCHEMA_LOGICAL_NONE || node->kind >= SCHEMA_AVRO_STRING) {
        schema_convert(walk, node, value);
    }
}

#endif
