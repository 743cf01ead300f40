/* Where the schema registry is, and how to be let in. All of it is borrowed. */
#ifndef SCHEMA_REGISTRY_OPTIONS_H
#define SCHEMA_REGISTRY_OPTIONS_H

#include "base/http.h"

/* What an id in the payload is to Apicurio. */
typedef enum {
    SCHEMA_IDS_USUAL,
    SCHEMA_IDS_GLOBAL,
    SCHEMA_IDS_CONTENT,
} schema_ids;

typedef struct {
    const char *location; /* a URL, or a folder of ID.avsc files */
    base_http_credentials credentials;
    schema_ids ids;
} schema_registry_options;

#endif
