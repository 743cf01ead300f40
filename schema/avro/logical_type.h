/* Maps the logical types of Avro, Kafka Connect, Debezium and TiCDC to Hive column types. Pure. */
#ifndef SCHEMA_AVRO_LOGICAL_TYPE_H
#define SCHEMA_AVRO_LOGICAL_TYPE_H

#include "base/error.h"
#include "schema/avro/node.h"

/* Above PostgreSQL's 131,072 digits before the point and 16,383 after it. */
enum {
    SCHEMA_DECIMAL_DIGITS_MAX = 200000
};

/* Sets the node's logical type and column type from the attributes in its JSON. */
BASE_MUST_USE bool schema_annotate(schema_node *node, const json_t *schema, base_error *err);

#endif
