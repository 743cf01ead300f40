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

/* Takes a field's JSON. Mends the name and the type of its column, whose name then borrows from it.
 */
source_sqoop_type source_sqoop_describe(const json_t *field, const schema_node *node,
                                        schema_column *column);

/* Makes an integer what it stands for, unless a number is wanted. It may borrow from the walk. */
BASE_MUST_USE bool source_sqoop_convert(schema_walk *walk, source_sqoop_type marked,
                                        schema_type wanted, schema_value *value, base_error *err);

#endif
