/* S3's replies as JSON values. An element is a string if it has no elements inside, and else an
 * object with an array for each of their names. Attributes are dropped. Pure. */
#ifndef STORAGE_XML_H
#define STORAGE_XML_H

#include <jansson.h>

#include "base/buffer.h"

/* The root element if it has that name and the text is sound, else NULL. The caller owns it. */
json_t *storage_xml_parse(base_bytes text, const char *root);
/* The text of the first element of that name inside, or NULL. Accepts NULL. */
const char *storage_xml_text(const json_t *element, const char *name);
/* Appends <NAME>TEXT</NAME>. */
void storage_xml_append(base_buffer *xml, const char *name, const char *text);

#endif
