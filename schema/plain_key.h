/* Parses Kafka keys that are not Avro: the text of a single key column, or an object of the key's
 * columns as Connect's string, JSON and header converters write it. Pure. */
#ifndef SCHEMA_PLAIN_KEY_H
#define SCHEMA_PLAIN_KEY_H

#include <jansson.h>

#include "schema/key.h"
#include "schema/names.h"

/* Fills a value for each key column. They borrow from the text and from *holder, which the caller
 * releases, also after a failure. */
BASE_MUST_USE bool schema_plain_key_parse(base_bytes text, const schema_key *key,
                                          const schema_column_settings *renames,
                                          schema_value *values, json_t **holder);

#endif
