/* Small additions to jansson. Pure. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include <jansson.h>

#include "base/date.h"

/* A member's value, or NULL, 0 or `absent` if there is none of that type. */
const char *base_json_text(const json_t *object, const char *name);
int64_t base_json_integer(const json_t *object, const char *name);
bool base_json_flag(const json_t *object, const char *name);
base_date base_json_date(const json_t *object, const char *name, base_date absent);

/* Each returns a new value. Bytes that are not UTF-8 become question marks, and NULL becomes null.
 */
json_t *base_json_of_text(const char *text);
json_t *base_json_of_strings(const base_strings *strings);
/* YYYY-MM-DD, or null for BASE_DATE_NEVER and BASE_DATE_ALWAYS. */
json_t *base_json_of_date(base_date date);
json_t *base_json_of_hex(base_bytes bytes);

/* Appends to the array under `name`, which it makes if need be. Takes the item. */
void base_json_append(json_t *object, const char *name, json_t *item);

/* Appends the bytes that a string of hex digits stands for. */
bool base_json_read_hex(const json_t *hex, base_buffer *out);
bool base_hex_parse(const char *hex, base_buffer *out);
void base_json_read_strings(const json_t *array, base_strings *out);

#endif
