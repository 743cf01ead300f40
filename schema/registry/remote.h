/* Fetches schemas and their references from Confluent's API or Apicurio's. Confined to the thread
 * that has the HTTP client. */
#ifndef SCHEMA_REGISTRY_REMOTE_H
#define SCHEMA_REGISTRY_REMOTE_H

#include <jansson.h>

#include "schema/registry/id.h"
#include "schema/registry/options.h"

/* Gives the documents for schema_tree_compile. The caller owns *out, which is NULL on failure. Only
 * the registry's own "not found", or an unusable schema, is BASE_INVALID: any other answer is an
 * outage. The subject, unless it is empty, tells Confluent's registry which schema context the id
 * belongs to. */
BASE_MUST_USE bool schema_remote_fetch(base_http *http, const schema_registry_options *options,
                                       const char *subject, const schema_id *id, json_t **out,
                                       base_error *err);
/* Likewise for a subject's latest version. */
BASE_MUST_USE bool schema_remote_latest(base_http *http, const schema_registry_options *options,
                                        const char *subject, json_t **out, base_error *err);

#endif
