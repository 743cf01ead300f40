/* Converts a raw Avro value by its logical type, such as an int to a date or bytes to a decimal. */
#ifndef SCHEMA_AVRO_CONVERT_H
#define SCHEMA_AVRO_CONVERT_H

#include "schema/avro/walk.h"

#define SCHEMA_DATE_OVERFLOWED (-600000000)

/* Converts in place what schema_walk_raw read for a node that is not nested. */
void schema_convert(schema_walk *walk, const schema_node *node, schema_value *value);

/* Whether a decimal's unscaled value can go into its column as it is, unless it overflows. */
static inline bool schema_is_plain_decimal(const schema_node *node)
{
    return node->column_type.id == SCHEMA_TYPE_DECIMAL && node->scale >= 0;
}

/* The fast path for a date. False for the extreme values that Debezium sends for infinity. */
BASE_INLINE bool schema_convert_usual_date(schema_value *value)
{
    value->kind = SCHEMA_DATE;
    return value->integer > SCHEMA_DATE_OVERFLOWED && value->integer != INT32_MAX;
}

/* The fast path for a timestamp or an instant. False if it is before 1970, huge, or in
 * nanoseconds. */
BASE_INLINE bool schema_convert_usual_time(const schema_node *node, schema_value *value)
{
    uint64_t units = (uint64_t)value->integer, seconds;
    /* Dividing by a constant is several times faster than dividing by a variable. */
    if (node->per_second == 1000 && units >> 53 == 0) {
        seconds = units / 1000;
        value->nanos = (int32_t)(units % 1000 * 1000000);
    } else if (node->per_second == 1000000 && units >> 62 == 0) {
        seconds = units / 1000000;
        value->nanos = (int32_t)(units % 1000000 * 1000);
    } else {
        return false;
    }
    value->seconds = (int64_t)seconds;
    value->kind = node->logical_type == SCHEMA_LOGICAL_INSTANT ? SCHEMA_INSTANT : SCHEMA_TIMESTAMP;
    return true;
}

/* Reads Debezium's record of a scale and a value, as exact text. */
void schema_read_variable_decimal(schema_walk *walk, const schema_node *node, schema_value *value);

/* Appends 16 bytes as hex in the form 8-4-4-4-12. */
void schema_format_uuid(base_bytes bytes, base_buffer *out);

/* Moves walk->scratch from `start` on into a text value, valid until walk->texts is cleared. */
void schema_keep_text(schema_walk *walk, size_t start, schema_value *value);

#endif
