/* Sqoop's Avro has no logical types for times. It writes what Java's getTime() gives, which is
 * milliseconds since the epoch, and marks the field with its JDBC type. Confined to the file's
 * thread. */
#ifndef SOURCE_FILE_SQOOP_H
#define SOURCE_FILE_SQOOP_H

#include "schema/avro/walk.h"

/* The numbers of java.sql.Types. */
typedef enum {
    SOURCE_SQOOP_OTHER,
    SOURCE_SQOOP_DATE = 91,
    SOURCE_SQOOP_TIME = 92,
    SOURCE_SQOOP_TIMESTAMP = 93,
} source_sqoop_type;

/* Takes a field's JSON schema. Corrects `column` by Sqoop's columnName and sqlType attributes; its
 * name then borrows from the JSON. */
source_sqoop_type source_sqoop_describe(const json_t *field, const schema_node *node,
                                        schema_column *column);

/* Converts Sqoop's milliseconds to a date, time or timestamp, unless `wanted` is a number. The
 * value may borrow from the walk. */
BASE_MUST_USE bool source_sqoop_convert(schema_walk *walk, source_sqoop_type marked,
                                        schema_type wanted, schema_value *value, base_error *err);

#endif
