/* The schemas that one id has stood for under one subject, and their file in the cache. There is
 * more than one only if the registry was rebuilt and gave the id out again. Confined to one thread.
 */
#ifndef SCHEMA_REGISTRY_VERSIONS_H
#define SCHEMA_REGISTRY_VERSIONS_H

#include "schema/avro/tree.h"

/* Values of `since_ms` that no record reaches. */
#define SCHEMA_SINCE_UNKNOWN INT64_MAX
#define SCHEMA_SINCE_NEVER (INT64_MAX - 1)

typedef struct {
    schema_tree *tree;
    int64_t since_ms; /* the Kafka timestamp from which records use this schema */
} schema_version;

/* Empty when zeroed. Versions are only ever appended. */
typedef struct {
    BASE_ARRAY(schema_version) all;
    size_t current; /* the one that the registry gave last */
} schema_versions;

/* Takes ownership of the schema that the registry gives now, and makes it current. True if it was
 * not current before. */
bool schema_versions_enter(schema_versions *versions, schema_tree *tree);

/* Adds the file's versions that `versions` lacks. False if the file is absent or unusable. */
bool schema_versions_load(schema_versions *versions, const char *path);
/* Unless `settled_ms` is SCHEMA_SINCE_UNKNOWN, versions whose start is unknown are stored as
 * resolved: the current one starts at `settled_ms`, and the others never. */
BASE_MUST_USE bool schema_versions_store(const schema_versions *versions, int64_t settled_ms,
                                         const char *path, base_error *err);

void schema_versions_free(schema_versions *versions);

#endif
