/* Loads schemas from a folder in place of a registry: ID.avsc, and FULL.NAME.avsc for each named
 * type that a schema refers to. Any thread may call it. */
#ifndef SCHEMA_REGISTRY_FOLDER_H
#define SCHEMA_REGISTRY_FOLDER_H

#include "schema/avro/tree.h"
#include "schema/registry/id.h"

/* The caller owns *out. */
BASE_MUST_USE bool schema_folder_load(const char *folder, const schema_id *id, schema_tree **out,
                                      base_error *err);

/* Likewise for STEM.avsc. */
BASE_MUST_USE bool schema_folder_named(const char *folder, const char *stem, schema_tree **out,
                                       base_error *err);

#endif
