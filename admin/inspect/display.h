/* Formats values for display in a terminal. Pure. */
#ifndef ADMIN_INSPECT_DISPLAY_H
#define ADMIN_INSPECT_DISPLAY_H

#include "schema/value.h"

/* Appends a text with its invisible characters and backslashes escaped, cut short with an ellipsis
 * if it needs over `cells_max` cells. Returns the cells that it takes. */
size_t admin_show_text(base_bytes text, size_t cells_max, base_buffer *out);
/* The same for a value. Binary is in hex after 0x. A string is quoted if it is empty, is "NULL",
 * starts with a quote, or starts or ends with a space. */
size_t admin_show_value(const schema_value *value, size_t cells_max, base_buffer *out);

#endif
