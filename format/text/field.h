/* One value in Hive's text format. NULL is \N, binary is base64, and strings are escaped. Pure. */
#ifndef FORMAT_TEXT_FIELD_H
#define FORMAT_TEXT_FIELD_H

#include "format/delimited.h"
#include "schema/type.h"
#include "schema/value.h"

void format_field_write(const schema_value *value, base_buffer *out);

/* Decodes a field in place, so the value borrows its bytes. `escaped` says that it has a backslash.
 * False if it is no value of the type. */
BASE_MUST_USE bool format_field_read(uint8_t *field, size_t size, bool escaped, schema_type type,
                                     schema_value *value);

#endif
