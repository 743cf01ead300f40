#include "source/cdc/placeholder.h"

#include <md5.h>
#include <unistr.h>

#include "base/base64.h"
#include "base/json.h"
#include "schema/avro/convert.h"

#define HEX_PREFIX "hex:"

/* Java's name-based UUID. */
static void append_uuid(base_bytes bytes, base_buffer *out)
{
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5_CTX md5;
    MD5Init(&md5);
    MD5Update(&md5, bytes.data, bytes.size);
    MD5Final(digest, &md5);
    digest[6] = (digest[6] & 0x0f) | 0x30;
    digest[8] = (digest[8] & 0x3f) | 0x80;
    schema_format_uuid((base_bytes){digest, sizeof digest}, out);
}

/* As in Java, what is not UTF-8 becomes U+FFFD. */
static void append_text(base_bytes bytes, base_buffer *out)
{
    enum {
        CHARACTER_BYTES_MAX = 4
    };
    for (size_t at = 0; at < bytes.size;) {
        ucs4_t character;
        at += (size_t)u8_mbtouc(&character, bytes.data + at, bytes.size - at);
        uint8_t *end = base_buffer_reserve(out, CHARACTER_BYTES_MAX);
        out->size += (size_t)u8_uctomb(end, character, CHARACTER_BYTES_MAX);
    }
}

/* The JSON text {"P":"P"}. */
static void append_hstore(base_bytes text, base_buffer *out)
{
    base_buffer_printf(out, "{\"");
    base_buffer_append(out, text.data, text.size);
    base_buffer_printf(out, "\":\"");
    base_buffer_append(out, text.data, text.size);
    base_buffer_printf(out, "\"}");
}

static void derive_forms(base_buffer *forms)
{
    base_bytes bytes = base_buffer_bytes(&forms[SOURCE_PLACEHOLDER_BYTES]);
    append_text(bytes, &forms[SOURCE_PLACEHOLDER_TEXT]);
    for (size_t i = 0; i < bytes.size; i++) {
        base_buffer_printf(&forms[SOURCE_PLACEHOLDER_HEX], "%02x", bytes.data[i]);
    }
    base_base64_encode(bytes, &forms[SOURCE_PLACEHOLDER_BASE64]);
    for (size_t i = 0; i < forms[SOURCE_PLACEHOLDER_BASE64].size; i++) {
        uint8_t digit = forms[SOURCE_PLACEHOLDER_BASE64].data[i];
        digit = digit == '+' ? '-' : digit;
        base_buffer_put(&forms[SOURCE_PLACEHOLDER_BASE64_URL], digit == '/' ? '_' : digit);
    }
    append_hstore(base_buffer_bytes(&forms[SOURCE_PLACEHOLDER_TEXT]),
                  &forms[SOURCE_PLACEHOLDER_HSTORE]);
    append_uuid(bytes, &forms[SOURCE_PLACEHOLDER_UUID]);
}

bool source_placeholder_init(source_placeholder *placeholder, const char *setting)
{
    *placeholder = (source_placeholder){0};
    base_buffer *bytes = &placeholder->forms[SOURCE_PLACEHOLDER_BYTES];
    if (strncmp(setting, HEX_PREFIX, strlen(HEX_PREFIX)) != 0) {
        base_buffer_set(bytes, base_bytes_of(setting));
    } else if (!base_hex_parse(setting + strlen(HEX_PREFIX), bytes)) {
        bytes->size = 0;
    }
    if (bytes->size == 0) {
        return false;
    }
    derive_forms(placeholder->forms);
    for (size_t i = 0; i < SOURCE_PLACEHOLDER_UUID; i++) {
        const base_buffer *form = &placeholder->forms[i];
        placeholder->last_bytes[form->size % sizeof placeholder->last_bytes] |=
            1 << form->data[form->size - 1] % 8;
    }
    return true;
}

void source_placeholder_free(source_placeholder *placeholder)
{
    for (size_t i = 0; i < SOURCE_PLACEHOLDER_FORMS; i++) {
        base_buffer_free(&placeholder->forms[i]);
    }
}

/* Whether the text is one of the forms up to `last`. */
static bool is_form(const source_placeholder *placeholder, base_bytes text,
                    source_placeholder_form last)
{
    for (size_t i = 0; i <= last; i++) {
        if (base_bytes_equal(text, base_buffer_bytes(&placeholder->forms[i]))) {
            return text.size > 0;
        }
    }
    return false;
}

static schema_value read_item(schema_walk *walk, const schema_field *item)
{
    schema_value value = {SCHEMA_NULL};
    if (schema_walk_present(walk, item->null_branch)) {
        schema_walk_raw(walk, item->node, &value);
    }
    return value;
}

/* With P for the placeholder: the array [P], the map {P: P}, or an array of P's bytes as
 * numbers. */
static bool is_collection(const source_placeholder *placeholder, const schema_node *node,
                          schema_walk *walk)
{
    base_bytes bytes = base_buffer_bytes(&placeholder->forms[SOURCE_PLACEHOLDER_BYTES]);
    size_t count = 0;
    for (uint64_t left = 0; schema_walk_item(walk, &left); count++) {
        if (node->kind == SCHEMA_AVRO_MAP &&
            !is_form(placeholder, schema_walk_sized(walk), SOURCE_PLACEHOLDER_TEXT)) {
            return false;
        }
        schema_value item = read_item(walk, node->fields);
        if (item.kind == SCHEMA_BYTES) {
            return count == 0 && !schema_walk_item(walk, &left) &&
                   is_form(placeholder, item.bytes, SOURCE_PLACEHOLDER_UUID);
        }
        if (item.kind != SCHEMA_INTEGER || count == bytes.size ||
            item.integer != (int8_t)bytes.data[count]) {
            return false;
        }
    }
    return count > 0 && count == bytes.size;
}

bool source_is_placeholder(const source_placeholder *placeholder, const schema_node *node,
                           base_bytes encoded)
{
    schema_walk walk = {0};
    schema_walk_start(&walk, encoded);
    if (node->kind == SCHEMA_AVRO_STRING || node->kind == SCHEMA_AVRO_BYTES) {
        return is_form(placeholder, schema_walk_sized(&walk), SOURCE_PLACEHOLDER_HSTORE);
    }
    return (node->kind == SCHEMA_AVRO_ARRAY || node->kind == SCHEMA_AVRO_MAP) &&
           is_collection(placeholder, node, &walk);
}
