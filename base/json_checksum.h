/* A checksum inside a JSON object, to detect corruption of a file that still parses, such as a
 * changed digit. Any thread may call these. */
#ifndef BASE_JSON_CHECKSUM_H
#define BASE_JSON_CHECKSUM_H

#include <jansson.h>
#include <stdbool.h>

/* Sets the member `xxh3` from the others. */
void base_json_add_checksum(json_t *object);
bool base_json_checksum_matches(const json_t *object);

#endif
