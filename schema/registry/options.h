/* The schema registry's address and credentials. All of it is borrowed. */
#ifndef SCHEMA_REGISTRY_OPTIONS_H
#define SCHEMA_REGISTRY_OPTIONS_H

#include "base/http.h"

/* Whether Apicurio takes an id in the payload as a globalId or a contentId. USUAL goes by the id's
 * size and the API's version. */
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
