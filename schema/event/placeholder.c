#include "schema/event/placeholder.h"

#include <md5.h>

#include "schema/avro/convert.h"

/* Java's name-based UUID of the placeholder. */
static bool is_placeholder_uuid(base_bytes text, base_bytes placeholder)
{
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5_CTX md5;
    MD5Init(&md5);
    MD5Update(&md5, placeholder.data, placeholder.size);
    MD5Final(digest, &md5);
    digest[6] = (digest[6] & 0x0f) | 0x30;
    digest[8] = (digest[8] & 0x3f) | 0x80;
    base_buffer uuid = {0};
    schema_format_uuid((base_bytes){digest, sizeof digest}, &uuid);
    bool equal = base_bytes_equal(text, base_buffer_bytes(&uuid));
    base_buffer_free(&uuid);
    return equal;
}

/* The JSON text {"P":"P"}. */
static bool is_placeholder_hstore(base_bytes text, base_bytes placeholder)
{
    base_reader rest = base_reader_of(text);
    return text.size == 2 * placeholder.size + 7 &&
           base_bytes_is(base_read_bytes(&rest, 2), "{\"") &&
           base_bytes_equal(base_read_bytes(&rest, placeholder.size), placeholder) &&
           base_bytes_is(base_read_bytes(&rest, 3), "\":\"") &&
           base_bytes_equal(base_read_bytes(&rest, placeholder.size), placeholder);
}

static schema_value read_item(schema_walk *walk, const schema_field *item)
{
    schema_value value = {SCHEMA_NULL};
    if (schema_walk_present(walk, item->null_branch)) {
        schema_walk_raw(walk, item->node, &value);
    }
    return value;
}

/* [P], [UUID of P], {P: P}, or P's bytes as numbers. */
static bool is_placeholder_collection(schema_walk *walk, const schema_node *node,
                                      base_bytes placeholder)
{
    size_t count = 0;
    for (uint64_t left = 0; schema_walk_item(walk, &left); count++) {
        if (node->kind == SCHEMA_AVRO_MAP &&
            !base_bytes_equal(schema_walk_sized(walk), placeholder)) {
            return false;
        }
        schema_value item = read_item(walk, node->fields);
        if (item.kind == SCHEMA_BYTES) {
            return count == 0 && !schema_walk_item(walk, &left) &&
                   (base_bytes_equal(item.bytes, placeholder) ||
                    (item.bytes.size == 36 && is_placeholder_uuid(item.bytes, placeholder)));
        }
        if (item.kind != SCHEMA_INTEGER || count == placeholder.size ||
            item.integer != (int8_t)placeholder.data[count]) {
            return false;
        }
    }
    return count == placeholder.size;
}

bool schema_is_placeholder(const schema_node *node, base_bytes encoded, base_bytes placeholder)
{
    schema_walk walk = {0};
    schema_walk_start(&walk, encoded);
    if (node->kind == SCHEMA_AVRO_STRING || node->kind == SCHEMA_AVRO_BYTES) {
        base_bytes text = schema_walk_sized(&walk);
        return base_bytes_equal(text, placeholder) || is_placeholder_hstore(text, placeholder);
    }
    return (node->kind == SCHEMA_AVRO_ARRAY || node->kind == SCHEMA_AVRO_MAP) &&
           is_placeholder_collection(&walk, node, placeholder);
}
