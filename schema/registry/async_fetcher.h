/* Fetches schemas on a background thread, so that a registry that hangs does not block the caller.
 * Only the owner's thread may call these. */
#ifndef SCHEMA_REGISTRY_ASYNC_FETCHER_H
#define SCHEMA_REGISTRY_ASYNC_FETCHER_H

#include <jansson.h>

#include "schema/registry/id.h"
#include "schema/registry/options.h"

typedef struct schema_async_fetcher schema_async_fetcher;

/* The error's `code` while an answer may still come. */
enum {
    SCHEMA_FETCHER_PENDING = 1
};

/* Borrows the options. */
schema_async_fetcher *schema_fetcher_new(const schema_registry_options *options);
/* Accepts NULL. Waits for the request that is under way. */
void schema_fetcher_free(schema_async_fetcher *fetcher);

/* Like schema_remote_fetch, but an answer that takes over a second is an outage. The request then
 * goes on, and a later call for the same id gets its outcome. */
BASE_MUST_USE bool schema_fetcher_fetch(schema_async_fetcher *fetcher, const char *subject,
                                        const schema_id *id, json_t **documents, base_error *err);

#endif
