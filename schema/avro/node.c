#include "schema/avro/node.h"

#include <string.h>

const char *const schema_avro_kind_names[] = {
    "null",   "boolean", "int",  "long",   "float", "double", "bytes",
    "string", "fixed",   "enum", "record", "array", "map",
};

ptrdiff_t schema_node_find(const schema_node *node, const char *name)
{
    for (size_t i = 0; node->kind == SCHEMA_AVRO_RECORD && i < node->field_count; i++) {
        if (strcmp(node->fields[i].name, name) == 0) {
            return (ptrdiff_t)i;
        }
    }
    return -1;
}
