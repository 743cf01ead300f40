/* Fetches schemas on a thread of its own, so that a registry that hangs does not take the caller's
 * thread with it. Only the owner's thread may call these. */
#ifndef SCHEMA_REGISTRY_ASYNC_FETCHER_H
#define SCHEMA_REGISTRY_ASYNC_FETCHER_H

#include <jansson.h>

#include "schema/registry/id.h"
#include "schema/registry/options.h"

typedef struct schema_courier schema_courier;

/* The error's `code` while an answer may still come. */
enum {
    SCHEMA_COURIER_PENDING = 1
};

/* Borrows the options. */
schema_courier *schema_courier_new(const schema_registry_options *options);
/* Accepts NULL. Waits for the request that is under way. */
void schema_courier_free(schema_courier *courier);

/* Like schema_remote_fetch, but an answer that takes over a second is an outage. The request then
 * goes on, and a later call for the same id gets its outcome. */
BASE_MUST_USE bool schema_courier_fetch(schema_courier *courier, const char *subject,
                                        const schema_id *id, json_t **documents, base_error *err);

#endif
